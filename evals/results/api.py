from typing import Any

from django.http.response import HttpResponseBase
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from core.api.negotiation import WhateverIsAccepted
from core.api.pagination import Pages
from core.api.views import ReadOnlyRows
from core.downloads import CSV, Streamed, saved_as
from evals.models import UNFINISHED, EvalRun
from evals.results import serializers
from evals.results.advice import advice_on, notes_on
from evals.results.answers import Answers, answers_of
from evals.results.comparing import compare
from evals.results.export import as_csv
from evals.results.services import Side, find_both, start_comparison
from evals.running.api import EVAL_RUNS, SuiteRuns
from evals.running.starting import EvalRequest


class SuiteComparisons(SuiteRuns):
    @extend_schema(
        request=serializers.ComparisonRequestSerializer,
        responses={202: serializers.ComparisonSerializer},
    )
    def create(self, request: Request, name: str) -> Response:
        """Queues a new run for each side. Poll /comparisons/{before}/{after}, with their ids."""
        suite = self.suite()
        asked = self.parsed(serializers.ComparisonRequestSerializer)
        before, after = (Side(**asked.pop(side, {})) for side in ("before", "after"))
        runs = start_comparison(self.caller, suite, before, after, EvalRequest(**asked))
        return Response(_summary(*runs), status.HTTP_202_ACCEPTED)


class Comparisons(ReadOnlyRows[EvalRun]):
    queryset = EVAL_RUNS
    serializer_class = serializers.ComparisonSerializer

    def summary(self, request: Request, before: int, after: int) -> Response:
        """Whether the run `after` did better than the run `before`, of the same suite."""
        return Response(_summary(*find_both(self.caller, before, after)))

    @extend_schema(
        parameters=[serializers.ComparedCasesQuerySerializer],
        responses=serializers.ComparedCasesSerializer,
    )
    def cases(self, request: Request, before: int, after: int) -> Response:
        """The cases of both runs, regressions first, with their answers diffed."""
        query = serializers.ComparedCasesQuerySerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        asked = query.validated_data
        pairs = compare(*find_both(self.caller, before, after)).pairs
        pairs = [pair for pair in pairs if asked.get("change") in (None, "", pair.change)]
        end = asked["offset"] + min(asked["limit"], Pages.max_page_size)
        following = replace_query_param(request.build_absolute_uri(), "offset", end)
        page = {
            "results": map(_case, answers_of(self.caller, pairs[asked["offset"] : end])),
            "next": following if end < len(pairs) else None,
        }
        return Response(serializers.ComparedCasesSerializer(page).data)


class EvalRunExport(ReadOnlyRows[EvalRun]):
    queryset = EVAL_RUNS
    lookup_field = "id"
    content_negotiation_class = WhateverIsAccepted

    @extend_schema(responses={(200, "text/csv"): str})
    def export(self, request: Request, id: int) -> HttpResponseBase:
        """A row for each trial, with its answer, its scores and their reasons."""
        eval_run = self.get_object()
        headers = saved_as(f"{eval_run.suite}-{eval_run.id}.csv", CSV)
        return Streamed(as_csv(self.caller, eval_run), headers=headers)


def _summary(before: EvalRun, after: EvalRun) -> Any:
    comparison = compare(before, after)
    has_ended = before.status not in UNFINISHED and after.status not in UNFINISHED
    summary = {
        "before": before,
        "after": after,
        "verdict": comparison.verdict if has_ended else None,
        "advice": advice_on(comparison) if has_ended else None,
        "notes": notes_on(comparison),
        "differences": comparison.differences,
        "counts": comparison.counts,
    }
    return serializers.ComparisonSerializer(summary).data


def _case(answers: Answers) -> dict[str, Any]:
    pair = answers.pair
    return {
        "case": pair.result.case_id,
        "name": pair.result.name,
        "change": pair.change,
        "before": pair.before and {"result": pair.before, "trial": answers.before},
        "after": pair.after and {"result": pair.after, "trial": answers.after},
        "diff": answers.diff,
    }


urlpatterns = [
    path("suites/<str:name>/comparisons", SuiteComparisons.as_view({"post": "create"})),
    path("comparisons/<int:before>/<int:after>", Comparisons.as_view({"get": "summary"})),
    path("comparisons/<int:before>/<int:after>/cases", Comparisons.as_view({"get": "cases"})),
    path(
        "eval-runs/<int:id>/export",
        EvalRunExport.as_view({"get": "export"}),
        name="eval-run-export",
    ),
]
