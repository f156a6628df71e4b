from asgiref.sync import async_to_sync
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from agents.runs.carrying import carrying
from core.api.access import caller_of
from core.api.schema import ProblemSerializer
from core.api.serializers import StrictSerializer


class CarryingQuerySerializer(StrictSerializer):
    agent = serializers.CharField(
        default=None, help_text="Left out: the conversation's, else the default agent."
    )
    conversation = serializers.UUIDField(default=None, help_text="One of your own.")


class CarriedSerializer(StrictSerializer):
    kind = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    detail = serializers.CharField()
    estimated_tokens = serializers.IntegerField()


class CarryingSerializer(StrictSerializer):
    agent = serializers.CharField()
    revision = serializers.IntegerField()
    estimated_tokens = serializers.IntegerField()
    parts = CarriedSerializer(many=True)
    notes = ProblemSerializer(many=True)


class CarriedContext(APIView):
    metadata_class = None

    @extend_schema(parameters=[CarryingQuerySerializer], responses=CarryingSerializer)
    def get(self, request: Request) -> Response:
        """What an agent would carry into your next turn, as `/context` in chat says it."""
        asked = CarryingQuerySerializer(data=request.query_params.dict())
        asked.is_valid(raise_exception=True)
        report = async_to_sync(carrying)(caller_of(request), **asked.validated_data)
        return Response(CarryingSerializer(report).data)
