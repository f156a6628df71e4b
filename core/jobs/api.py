from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.serializers import RowSerializer
from core.api.views import ReadOnlyRows
from core.jobs import services
from core.jobs.models import Job


class JobErrorSerializer(serializers.Serializer[dict[str, str]]):
    code = serializers.CharField()
    message = serializers.CharField()


class JobProgressSerializer(serializers.Serializer[Job]):
    done = serializers.IntegerField()
    total = serializers.IntegerField(help_text="0 while it is not known.")
    message = serializers.CharField()


class JobSerializer(RowSerializer[Job]):
    owner = serializers.CharField(source="owner.username", allow_null=True)
    progress = JobProgressSerializer(source="*")
    error = JobErrorSerializer(allow_null=True, help_text="Why the latest attempt failed.")

    class Meta:
        model = Job
        fields = [
            *("id", "kind", "queue", "subject", "owner", "status", "progress", "error"),
            *("attempts", "max_attempts", "created_at", "not_before", "started_at", "finished_at"),
        ]


class Jobs(ReadOnlyRows[Job]):
    """Work in the background, newest first. Admins see every job, and others their own."""

    queryset = Job.objects.select_related("owner")
    serializer_class = JobSerializer
    filterset_fields = ["status", "kind", "queue"]
    search_fields = ["subject"]

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        """Queues a failed or cancelled job again, with all of its attempts."""
        job = self.get_object()
        services.retry_job(self.caller, job)
        return self.shown(job)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Ends a queued or running job. A running one can commit nothing more."""
        job = self.get_object()
        services.cancel_job(self.caller, job)
        return self.shown(job)
