from typing import Any

import django_filters
from django.db.models import Prefetch
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.serializers import MoneyField, StrictSerializer
from core.api.views import ReadOnlyRows
from core.errors import NotFound
from evals.models import EvalRun, Suite, Trial
from evals.running import starting
from evals.running.reading import readable_trials
from evals.running.serializers import CaseResultSerializer, EvalRunSerializer

MAX_ID = 2**63 - 1
EVAL_RUNS = EvalRun.objects.select_related("suite", "agent", "judge", "started_by")


class CapSerializer(StrictSerializer):
    max_cost_usd = MoneyField(
        16, 6, required=False, allow_null=True, help_text="In place of the cap that it would have."
    )


class EvalRequestSerializer(CapSerializer):
    revision = serializers.IntegerField(
        required=False, allow_null=True, help_text="Left out: the newest."
    )
    model = serializers.CharField(
        required=False, allow_blank=True, help_text="provider:api_name, in place of its own."
    )
    repeats = serializers.IntegerField(required=False, min_value=1, max_value=starting.MAX_REPEATS)
    name = serializers.CharField(
        required=False, allow_blank=True, max_length=starting.MAX_NAME_LENGTH
    )
    cases = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=MAX_ID),
        required=False,
        allow_null=True,
        help_text="Their ids. Left out: all of them.",
    )


class EvalRunFilter(django_filters.FilterSet):
    suite = django_filters.CharFilter("suite__name")
    agent = django_filters.CharFilter("agent__name")

    class Meta:
        model = EvalRun
        fields = ["status", "revision"]


class SuiteRuns(ReadOnlyRows[EvalRun]):
    """A suite's eval runs, newest first."""

    queryset = EVAL_RUNS
    serializer_class = EvalRunSerializer

    def suite(self) -> Suite:
        name = self.kwargs["name"]
        if suite := Suite.objects.visible_to(self.caller).filter(name=name).first():
            return suite
        raise NotFound(f"There is no suite “{name}”.")

    def filter_queryset(self, queryset: Any) -> Any:
        return queryset.filter(suite=self.suite())

    @extend_schema(request=EvalRequestSerializer, responses={202: EvalRunSerializer})
    def create(self, request: Request, name: str) -> Response:
        """Queues a run of the suite's cases. Poll it at /eval-runs/{id}."""
        suite = self.suite()
        asked = starting.EvalRequest(**self.parsed(EvalRequestSerializer))
        return self.shown(starting.start_eval(self.caller, suite, asked), status.HTTP_202_ACCEPTED)


class EvalRuns(ReadOnlyRows[EvalRun]):
    """The runs of the suites that the caller may edit, newest first."""

    queryset = EVAL_RUNS
    serializer_class = EvalRunSerializer
    lookup_field = "id"
    filterset_class = EvalRunFilter
    search_fields = ["name"]

    def destroy(self, request: Request, id: str) -> Response:
        """Stops it if it is going, and deletes it with its results."""
        starting.delete_eval(self.caller, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, id: str) -> Response:
        """It fails with the code `cancelled`, and keeps the trials that had finished."""
        eval_run = self.get_object()
        starting.cancel_eval(self.caller, eval_run)
        return self.shown(eval_run)

    @extend_schema(request=CapSerializer, responses={202: EvalRunSerializer})
    @action(detail=True, methods=["post"])
    def resume(self, request: Request, id: str) -> Response:
        """Runs the trials that a failed or cancelled run lacks."""
        eval_run = self.get_object()
        starting.resume_eval(self.caller, eval_run, **self.parsed(CapSerializer))
        return self.shown(eval_run, status.HTTP_202_ACCEPTED)

    @extend_schema(responses=CaseResultSerializer(many=True), filters=False)
    @action(detail=True)
    def results(self, request: Request, id: str) -> Response:
        """Each case as it was when the run began, with its scores and its trials."""
        trials = Prefetch("trials", Trial.objects.order_by("repeat"))
        results: Any = self.get_object().results.prefetch_related(trials)
        page: Any = self.paginate_queryset(results)
        readable_trials(self.caller, (trial for result in page for trial in result.trials.all()))
        return self.get_paginated_response(CaseResultSerializer(page, many=True).data)
