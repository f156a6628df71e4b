import django_filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.runs.approvals.deciding import MAX_REASON_CHARS, decide
from agents.runs.models import Approval
from core.api.serializers import RowSerializer, StrictSerializer
from core.api.views import ReadOnlyRows


class ApprovalOriginSerializer(StrictSerializer):
    kind = serializers.CharField(source="origin_kind", help_text="Such as `workflow_run`.")
    id = serializers.UUIDField(source="origin_id")
    name = serializers.CharField(source="origin_name")

    def get_attribute(self, instance: Approval) -> Approval | None:
        return instance if instance.origin_id else None


class ApprovalSerializer(RowSerializer[Approval]):
    agent = serializers.CharField(source="agent_name", help_text="The one that made the call.")
    user = serializers.CharField(source="asked_by", help_text="The run's caller.")
    arguments = serializers.DictField(help_text="Exactly what the tool will be given.")
    approvers = serializers.CharField(source="approvers.name", allow_null=True)
    origin = ApprovalOriginSerializer(allow_null=True, help_text="What asked, if no agent did.")

    class Meta:
        model = Approval
        fields = [
            *("id", "run", "calling_run", "user", "agent", "server", "tool", "arguments"),
            *("origin", "question", "approvers", "status", "reason", "decided_by"),
            *("created_at", "expires_at", "decided_at"),
        ]


class DecisionSerializer(StrictSerializer):
    reason = serializers.CharField(
        max_length=MAX_REASON_CHARS,
        default="",
        allow_blank=True,
        help_text="It is audited. That of a denial is also told to the model.",
    )


class ApprovalFilter(django_filters.FilterSet):
    run = django_filters.UUIDFilter()
    origin = django_filters.UUIDFilter("origin_id")

    class Meta:
        model = Approval
        fields = ["status"]


class Approvals(ReadOnlyRows[Approval]):
    """The guarded calls and the questions that are the caller's to decide, newest first."""

    queryset = Approval.objects.select_related("run__user", "origin_user", "approvers").defer(
        "run__context_json", "run__text"
    )
    serializer_class = ApprovalSerializer
    lookup_field = "id"
    for_agent_tokens = True
    filterset_class = ApprovalFilter

    @extend_schema(request=DecisionSerializer)
    @action(detail=True, methods=["post"])
    def approve(self, request: Request, id: str) -> Response:
        """Lets the call be made, once."""
        return self._decide(approve=True)

    @extend_schema(request=DecisionSerializer)
    @action(detail=True, methods=["post"])
    def deny(self, request: Request, id: str) -> Response:
        """The call is not made, and the model is told so."""
        return self._decide(approve=False)

    def _decide(self, *, approve: bool) -> Response:
        approval = self.get_object()
        asked = DecisionSerializer(data=self.request.data)
        asked.is_valid(raise_exception=True)
        return self.shown(decide(self.caller, approval, approve, asked.validated_data["reason"]))
