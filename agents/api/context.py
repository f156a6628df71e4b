from asgiref.sync import async_to_sync
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.models import Agent
from agents.runs.preview import preview_turn
from core.api.schema import ProblemSerializer
from core.api.serializers import StrictSerializer
from core.api.views import ReadOnlyRows


class PreviewRequestSerializer(StrictSerializer):
    revision = serializers.IntegerField(
        min_value=1, default=None, help_text="Left out: the newest."
    )
    message = serializers.CharField(default="", allow_blank=True, trim_whitespace=False)


class ContextPartSerializer(StrictSerializer):
    kind = serializers.CharField()
    name = serializers.CharField(help_text="A skill's or a tool's.")
    text = serializers.CharField()
    estimated_tokens = serializers.IntegerField()


class PreviewSerializer(StrictSerializer):
    revision = serializers.IntegerField()
    estimated_tokens = serializers.IntegerField()
    tools = ContextPartSerializer(many=True)
    system = ContextPartSerializer(many=True)
    message = ContextPartSerializer(many=True)
    notes = ProblemSerializer(many=True)


class ContextRoute(ReadOnlyRows[Agent]):
    @extend_schema(request=PreviewRequestSerializer, responses=PreviewSerializer)
    @action(detail=True, methods=["post"])
    def context(self, request: Request, name: str) -> Response:
        """What the model would be shown on your first turn. It is not asked. Editors only."""
        self.get_object().require_editor(self.caller)
        asked = self.parsed(PreviewRequestSerializer)
        preview = async_to_sync(preview_turn)(self.caller, name, **asked)
        return Response(PreviewSerializer(preview).data)
