from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.accounts.caller import Caller
from core.accounts.models import Organization, User
from core.api.access import caller_of
from core.api.schema import ProblemSerializer
from core.api.serializers import Reference, RowSerializer
from core.api.views import Rows
from core.errors import Invalid
from core.jobs.schedules import services
from core.jobs.schedules.models import Firing, Schedule
from core.jobs.schedules.subjects import SubjectKind, subject_kinds


class SubjectField(serializers.CharField):
    def __init__(self, kind: str) -> None:
        super().__init__(required=False, allow_null=True, help_text=f"The {kind} to run, by name.")

    def get_attribute(self, schedule: Schedule) -> str | None:
        return schedule.subject_name if schedule.subject_kind == self.field_name else None


class ScheduleSerializer(RowSerializer[Schedule]):
    owner = serializers.CharField(
        required=False, help_text="It runs as this person. Only an admin names another."
    )
    organization = Reference(Organization, required=False, allow_null=True)
    input = serializers.JSONField(required=False, allow_null=True)
    reading = serializers.CharField(read_only=True, help_text="The cron in plain words.")
    next_times = serializers.ListField(child=serializers.DateTimeField(), read_only=True)
    last_status = serializers.CharField(read_only=True, allow_null=True)

    class Meta:
        model = Schedule
        fields = [
            *("id", "name", "cron", "timezone", "input", "enabled", "owner", "organization"),
            *("reading", "next_times", "last_status", "created_at"),
        ]
        read_only_fields = ["created_at"]

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {kind: SubjectField(kind) for kind in subject_kinds()}

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        named = {kind: name for kind in subject_kinds() if (name := values.pop(kind, None))}
        if len(named) > 1:
            raise Invalid(f"Keep only one of {' and '.join(named)}.")
        for kind, name in named.items():
            values |= self._subject(subject_kinds()[kind], name)
        if "owner" in values:
            values |= self._owner(values.pop("owner"))
        return values

    # What was read can be sent back, even by someone who could not have chosen it.

    def _subject(self, kind: SubjectKind, name: str) -> dict[str, Any]:
        stored = self.context["stored"]
        if stored.pk and (stored.subject_kind, stored.subject_name) == (kind.name, name):
            return {}
        if subject := kind.subjects_for(self._caller).filter(name=name).first():
            return {"subject_kind": kind.name, "subject_id": subject.pk}
        raise Invalid(f"There is none with the name “{name}”.", field=kind.name)

    def _owner(self, username: str) -> dict[str, User]:
        stored = self.context["stored"]
        if username == (stored.owner.username if stored.pk else self._caller.username):
            return {}
        self._caller.require_admin("choose another owner")
        if owner := User.objects.filter(username=username).first():
            return {"owner": owner}
        raise Invalid(f"There is none with the username “{username}”.", field="owner")

    @property
    def _caller(self) -> Caller:
        return caller_of(self.context["request"])


class StartedSerializer(serializers.Serializer[Firing]):
    kind = serializers.CharField(help_text="Such as `eval_run`.")
    id = serializers.CharField()


class FiringSerializer(RowSerializer[Firing]):
    ran_as = serializers.CharField(source="ran_as.username", allow_null=True)
    started = serializers.SerializerMethodField()
    error = ProblemSerializer(allow_null=True)

    class Meta:
        model = Firing
        fields = [
            *("id", "status", "due_at", "ran_as", "started", "error", "note"),
            *("created_at", "finished_at"),
        ]

    @extend_schema_field(StartedSerializer(allow_null=True))
    def get_started(self, firing: Firing) -> dict[str, str] | None:
        if not firing.work_id:
            return None
        return {"kind": firing.kind.work_name.replace(" ", "_"), "id": firing.work_id}


class Schedules(Rows[Schedule]):
    """Work that starts by the clock, as its owner."""

    queryset = Schedule.objects.all()
    serializer_class = ScheduleSerializer
    lookup_field = "name"
    filterset_fields = ["enabled"]
    search_fields = ["name"]
    require_writer = Caller.require_staff
    save_row = services.save_schedule
    delete_row = services.delete_schedule

    written: Schedule | None = None

    def all_rows(self) -> Any:
        return Schedule.objects.with_standing()

    def get_serializer_context(self) -> dict[str, Any]:
        return {**super().get_serializer_context(), "stored": self.written}

    def write(self, row: Schedule, *, partial: bool) -> Schedule:
        self.written = row
        return super().write(row, partial=partial)

    @extend_schema(request=None, responses={202: FiringSerializer})
    @action(detail=True, methods=["post"])
    def run(self, request: Request, name: str) -> Response:
        """Runs it now, as you. 409 while a run of it is going."""
        firing = services.run_now(self.caller, self.get_object())
        return Response(FiringSerializer(firing).data, status=status.HTTP_202_ACCEPTED)

    @extend_schema(responses=FiringSerializer(many=True))
    @action(detail=True, filter_backends=[])
    def firings(self, request: Request, name: str) -> Response:
        """Each time that it came due or was run by hand, newest first."""
        return self.page_of(self.get_object().firings.select_related("ran_as"), FiringSerializer)
