from rest_framework import serializers

from agents.runs.models import FiredAction
from core.api.schema import ProblemSerializer
from core.api.serializers import RowSerializer


class FiredActionSerializer(RowSerializer[FiredAction]):
    error = ProblemSerializer(allow_null=True)
    approval = serializers.UUIDField(source="approval_id", allow_null=True)
    can_retry = serializers.BooleanField()

    class Meta:
        model = FiredAction
        fields = [
            *("kind", "target", "status", "result", "error"),
            *("can_retry", "retries", "approval", "finished_at"),
        ]
