from typing import Any

import django_filters
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.accounts import leaving, services
from core.accounts.audit_export import COLUMNS, export_entries
from core.accounts.models import AuditEntry, Organization, Token, User
from core.api.filters import FilterSet
from core.api.negotiation import WhateverIsAccepted
from core.api.serializers import Reference, RowSerializer, StrictSerializer
from core.api.views import ReadOnlyRows, Rows


class OrganizationSerializer(RowSerializer[Organization]):
    class Meta:
        model = Organization
        fields = ["id", "name", "created_at"]


class Organizations(Rows[Organization]):
    """Teams of people. Admins manage them; others see their own."""

    queryset = Organization.objects.all()
    serializer_class = OrganizationSerializer
    lookup_field = "name"
    search_fields = ["name"]
    save_row = services.save_organization
    delete_row = services.delete_organization


class UserSerializer(RowSerializer[User]):
    organizations = Reference(Organization, many=True, required=False)
    password = serializers.CharField(
        source="new_password", write_only=True, required=False, trim_whitespace=False
    )

    class Meta:
        model = User
        fields = [
            *("id", "username", "full_name", "email", "role", "organizations", "is_active"),
            *("is_service_account", "timezone", "locale", "password", "created_at"),
        ]


class HandOverSerializer(StrictSerializer):
    to = Reference(User, "username", help_text="An active author or admin.")
    deactivate = serializers.BooleanField(
        default=False, write_only=True, help_text="Also end their access, as they are leaving."
    )
    moved = serializers.DictField(
        child=serializers.IntegerField(), read_only=True, help_text="How many of each kind."
    )


class Users(Rows[User]):
    """People. Admins manage them; others see themselves."""

    queryset = User.objects.prefetch_related("organizations")
    serializer_class = UserSerializer
    lookup_field = "username"
    filterset_fields = ["role", "is_active", "is_service_account"]
    search_fields = ["username", "full_name", "email"]
    save_row = services.save_user
    delete_row = services.delete_user

    @extend_schema(
        request=None,
        responses={201: inline_serializer("SignInLink", {"url": serializers.URLField()})},
    )
    @action(detail=True, methods=["post"], url_path="sign-in-link")
    def sign_in_link(self, request: Request, username: str) -> Response:
        """A link that signs this person in once, within a day. It replaces any earlier one."""
        path = services.create_sign_in_link(self.get_object(), self.caller)
        return Response({"url": request.build_absolute_uri(path)}, status=status.HTTP_201_CREATED)

    @extend_schema(request=HandOverSerializer, responses=HandOverSerializer)
    @action(detail=True, methods=["post"], url_path="hand-over")
    def hand_over(self, request: Request, username: str) -> Response:
        """Gives all that this person owns to another: agents, workflows, schedules and the rest."""
        person, given = self.get_writable_object(), self.parsed(HandOverSerializer)
        give = services.see_off if given["deactivate"] else leaving.hand_over
        moved = give(self.caller, person, heir := given["to"])
        return Response({"to": heir.username, "moved": moved})


class TokenSerializer(RowSerializer[Token]):
    user = Reference(User, "username", required=False, help_text="Only an admin names another.")
    agents = serializers.ListField(
        child=serializers.CharField(),
        max_length=services.MAX_TOKEN_AGENTS,
        required=False,
        allow_null=True,
        help_text="It may only talk to these. Null is no limit.",
    )

    class Meta:
        model = Token
        fields = [
            *("id", "name", "user", "prefix", "agents", "read_only", "metrics_only"),
            *("expires_at", "last_used_at", "created_at"),
        ]


class NewTokenSerializer(TokenSerializer):
    token = serializers.CharField(read_only=True, help_text="Shown this once.")

    class Meta(TokenSerializer.Meta):
        fields = [*TokenSerializer.Meta.fields, "token"]


class Tokens(Rows[Token]):
    """Bearer tokens. Each acts as its person, with their rights of now, less its limits."""

    queryset = Token.objects.select_related("user").with_agents()
    serializer_class = TokenSerializer
    save_row = services.rename_token
    delete_row = services.delete_token

    @extend_schema(responses={201: NewTokenSerializer})
    def create(self, request: Request) -> Response:
        given = self.parsed(TokenSerializer)
        agents = given.pop("agents", None)
        token = Token(**given)
        return _issued(token, services.issue_token(self.caller, token, agents))

    @extend_schema(request=None, responses={201: NewTokenSerializer})
    @action(detail=True, methods=["post"])
    def replace(self, request: Request, pk: str) -> Response:
        """Revokes this token, and makes another with its name, limits, budgets and rate limit."""
        return _issued(*services.replace_token(self.caller, self.get_object()))

    def get_writable_object(self) -> Token:
        return self.get_object()


def _issued(token: Token, text: str) -> Response:
    body: dict[str, Any] = {**TokenSerializer(token).data, "token": text}
    return Response(body, status=status.HTTP_201_CREATED)


class AuditEntrySerializer(RowSerializer[AuditEntry]):
    class Meta:
        model = AuditEntry
        fields = COLUMNS


class AuditFilter(FilterSet):
    since = django_filters.DateTimeFilter("created_at", "gte", help_text="A date or a time.")
    before = django_filters.DateTimeFilter("created_at", "lt", help_text="A date or a time.")

    class Meta:
        model = AuditEntry
        fields = ["actor", "action", "kind", "subject", "subject_id"]


class AuditLog(ReadOnlyRows[AuditEntry]):
    """Every change to configuration, and staff reading other people's runs. Admins only."""

    queryset = AuditEntry.objects.searchable()
    serializer_class = AuditEntrySerializer
    filterset_class = AuditFilter
    search_fields = ["searched"]

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR}, filters=True)
    @action(detail=False, content_negotiation_class=WhateverIsAccepted)
    def export(self, request: Request) -> HttpResponseBase:
        """All that the list has with these filters, as CSV."""
        entries = self.filter_queryset(self.get_queryset())
        return export_entries(self.caller, entries, request.query_params.urlencode())
