from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.api.access import caller_of
from core.api.serializers import RowSerializer
from core.retention.models import Retention
from core.retention.services import set_retention


class RetentionSerializer(RowSerializer[Retention]):
    class Meta:
        model = Retention
        fields = ["conversation_days", "context_days", "job_days", "failed_job_days"]


class RetentionPeriods(APIView):
    metadata_class = None

    @extend_schema(responses=RetentionSerializer)
    def get(self, request: Request) -> Response:
        """How many days things are kept. Null is for ever."""
        return Response(RetentionSerializer(Retention.current()).data)

    @extend_schema(request=RetentionSerializer, responses=RetentionSerializer)
    def patch(self, request: Request) -> Response:
        """Admins only. Whatever is older is deleted within the hour."""
        caller = caller_of(request)
        caller.require_admin("set retention periods")
        asked = RetentionSerializer(data=request.data, partial=True)
        asked.is_valid(raise_exception=True)
        return Response(RetentionSerializer(set_retention(caller, **asked.validated_data)).data)
