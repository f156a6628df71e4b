from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import TypeAdapter
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from agentconsole.access.answers import AccessAnswer
from agentconsole.access.asking import who_reaches
from core.api.access import caller_of
from core.api.schema import ProblemSerializer
from core.api.serializers import StrictSerializer

ANSWER = TypeAdapter(AccessAnswer)  # `asdict` is slow over thousands of reasons


class ReacherSerializer(StrictSerializer):
    user = serializers.CharField()
    role = serializers.CharField()
    is_service_account = serializers.BooleanField()
    reasons = ProblemSerializer(many=True)
    more_reasons = serializers.IntegerField(help_text="Past the first ten.")


class AccessAnswerSerializer(StrictSerializer):
    subject = serializers.CharField()
    people = ReacherSerializer(many=True)
    notes = ProblemSerializer(many=True)


class Access(APIView):
    metadata_class = None

    @extend_schema(
        operation_id="access_retrieve",
        parameters=[
            OpenApiParameter("agent", description="Its name."),
            OpenApiParameter("folder", description="Its path."),
            OpenApiParameter("tool", description="As server.tool."),
        ],
        responses=AccessAnswerSerializer,
    )
    def get(self, request: Request) -> Response:
        """Who can reach one agent, folder or tool, and why. Admins only."""
        answer = who_reaches(caller_of(request), request.query_params.dict())
        return Response(ANSWER.dump_python(answer))
