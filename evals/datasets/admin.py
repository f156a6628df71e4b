"""The dataset's panel on a suite's page, and its Refresh button."""

from typing import Any

from django.contrib import messages
from django.db.models import TextField
from django.db.models.functions import Cast
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string

from core.console import caller_of, row_view
from core.console.sections import row_section
from core.errors import AppError
from core.jobs.models import Job
from evals.datasets.jobs import send_scores
from evals.datasets.refreshing import refresh_suite, require_shared_backend
from evals.models import Suite


class RefreshButton:
    """For the admin of suites."""

    @row_view("POST")
    def refresh(self, request: HttpRequest, suite: Suite) -> HttpResponse:
        done = refresh_suite(caller_of(request), suite)
        counts = f"{done.added:,} added, {done.changed:,} changed, {done.removed:,} removed"
        messages.success(request, f"Refreshed the cases: {counts}.")
        return redirect("admin:evals_suite_change", suite.pk)


@row_section(Suite)
def dataset_of(request: HttpRequest, suite: Suite) -> str:
    if not suite.dataset:
        return ""
    runs = suite.runs.values(key=Cast("id", TextField()))
    context: dict[str, Any] = {
        "suite": suite,
        "followed": suite.cases.exclude(external_id="").count(),
        "sending": Job.objects.filter(kind=send_scores.name, key__in=runs).order_by("id").last(),
    }
    try:
        require_shared_backend()
    except AppError as error:
        context["problem"] = error.reason
    return render_to_string("evals/datasets/panel.html", context, request)
