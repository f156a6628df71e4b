from typing import Any

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.accounts.caller import Caller
from core.accounts.models import Organization
from core.api.access import caller_of
from core.api.negotiation import WhateverIsAccepted
from core.api.serializers import Reference, RowSerializer
from core.api.views import Rows
from knowledge.state import keeper, services
from knowledge.state.block import Budget
from knowledge.state.models import InstallationBudget, Namespace

MAX_SHARES = 200


class Usernames(serializers.ListField):
    child = serializers.CharField()

    def to_representation(self, people: Any) -> list[str]:
        return sorted(person.username for person in people.all())


class NamespaceSerializer(RowSerializer[Namespace]):
    owner = serializers.CharField(source="owner.username", read_only=True)
    organization = Reference(Organization, required=False, allow_null=True)
    shared_with = Usernames(
        required=False, max_length=MAX_SHARES, help_text="Other authors whose agents may use it."
    )

    class Meta:
        model = Namespace
        fields = ["id", "name", "owner", "organization", "shared_with", "created_at"]


class StateColumnSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    type = serializers.CharField()
    nullable = serializers.BooleanField()
    default = serializers.CharField(allow_null=True)
    comment = serializers.CharField(allow_null=True)


class StateRelationSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    kind = serializers.CharField(help_text="`table`, `view` or `materialized`.")
    comment = serializers.CharField(allow_null=True)
    columns = StateColumnSerializer(many=True)
    constraints = serializers.ListField(child=serializers.CharField())
    indexes = serializers.ListField(child=serializers.CharField())
    definition = serializers.CharField(allow_null=True)
    bytes = serializers.IntegerField()


class StateContentsSerializer(serializers.Serializer[Any]):
    bytes = serializers.IntegerField()
    max_bytes = serializers.IntegerField()
    relations = StateRelationSerializer(many=True)


class RelationQuery(serializers.Serializer[Any]):
    relation = serializers.CharField(trim_whitespace=False, help_text="A table or a view.")


class Namespaces(Rows[Namespace]):
    """The sets of tables that the caller's agents may keep their state in."""

    queryset = Namespace.objects.select_related("owner", "organization").prefetch_related(
        "shared_with"
    )
    serializer_class = NamespaceSerializer
    lookup_field = "name"
    search_fields = ["name"]
    require_writer = Caller.require_staff
    save_row = services.save_namespace
    delete_row = services.delete_namespace

    def get_writable_object(self) -> Namespace:
        namespace = self.get_object()
        namespace.require_editor(self.caller)
        return namespace

    @extend_schema(responses=StateContentsSerializer)
    @action(detail=True)
    def contents(self, request: Request, name: str) -> Response:
        """Its tables, its views and its size."""
        holdings = services.holdings_of(self.caller, self.get_object())
        return Response(StateContentsSerializer(holdings).data)

    @extend_schema(parameters=[RelationQuery], responses={(200, "text/csv"): OpenApiTypes.STR})
    @action(detail=True, content_negotiation_class=WhateverIsAccepted)
    def export(self, request: Request, name: str) -> FileResponse:
        """One table or view as CSV. It is audited."""
        namespace, query = self.get_object(), RelationQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        return services.csv_of(self.caller, namespace, **query.validated_data)

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"])
    def reset(self, request: Request, name: str) -> Response:
        """Drops all that it holds. Its agents and its shares stay."""
        services.reset_namespace(self.caller, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


class StateBudgetSerializer(RowSerializer[InstallationBudget]):
    defaults = serializers.SerializerMethodField(help_text="What holds where a key is null.")

    class Meta:
        model = InstallationBudget
        fields = ["views", "rows", "chars", "defaults"]

    def get_defaults(self, budget: InstallationBudget) -> dict[str, int]:
        return vars(Budget())


class StateBudget(APIView):
    metadata_class = None

    @extend_schema(responses=StateBudgetSerializer)
    def get(self, request: Request) -> Response:
        """The budget of each agent's block, wherever the agent sets none."""
        caller_of(request).require_staff("see the state budget")
        return Response(StateBudgetSerializer(services.stored_budget()).data)

    @extend_schema(request=StateBudgetSerializer, responses=StateBudgetSerializer)
    def patch(self, request: Request) -> Response:
        """Changes the keys that are sent."""
        caller, sent = caller_of(request), StateBudgetSerializer(data=request.data, partial=True)
        caller.require_admin("set the installation's state budget")
        sent.is_valid(raise_exception=True)
        services.set_budget(caller, **sent.validated_data)
        return self.get(request)


class StateStatusSerializer(serializers.Serializer[Any]):
    available = serializers.BooleanField(source="is_on")
    reason = serializers.CharField(help_text="Why it is off.")
    remedy = serializers.CharField(help_text="The SQL that turns it on, for a superuser to run.")


class StateStatus(APIView):
    metadata_class = None

    @extend_schema(responses=StateStatusSerializer)
    def get(self, request: Request) -> Response:
        """Whether this installation can confine state, and if not, what to grant."""
        caller_of(request).require_staff("see whether state is on")
        return Response(StateStatusSerializer(keeper.availability()).data)
