"""The list of eval runs, and what can be done from their pages."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from core.console import ReadOnlyAdmin, caller_of, moment, row_view
from core.console.filters import RelatedFilter
from core.errors import AppError, Forbidden
from evals.models import EvalRun, Suite
from evals.results.figures import figure, tried_by
from evals.results.pages.comparison import comparison_page
from evals.results.pages.run import run_page
from evals.results.pages.suite import ComparingForm
from evals.results.services import Side, find_both, start_comparison
from evals.running import starting
from evals.running.forms import CapForm, cleaned


class OtherRunForm(forms.Form):
    before = forms.IntegerField(label="The run to compare with")


def _mean_of(score: str) -> Any:
    @admin.display(description=score)
    def column(eval_run: EvalRun) -> str:
        summary = eval_run.scores.get(score, {})
        unscored = f" ({summary['unscored']:,} unscored)" if summary.get("unscored") else ""
        return figure(score, summary.get("mean")) + unscored

    return column


@admin.register(EvalRun)
class EvalRunAdmin(ReadOnlyAdmin):
    when_empty = "Open a suite and run it. Each run is listed here, with its scores."
    row_views = ("compare", "cancel", "resume", "delete")

    list_display = [
        *("title", "tried", "state"),
        *map(_mean_of, ("answer", "tools", "agents")),
        *("cost", "started"),
    ]
    list_filter = ["status", ("suite", RelatedFilter)]
    search_fields = ["name", "suite__name", "agent__name", "model"]
    search_help_text = "Name, suite, agent or model"

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).select_related("suite", "agent", "judge", "started_by")

    @admin.display(description="run")
    def title(self, eval_run: EvalRun) -> str:
        return f"{eval_run.suite}, {eval_run.name or f'run {eval_run.id}'}"

    def tried(self, eval_run: EvalRun) -> str:
        return f"{eval_run.agent}, {tried_by(eval_run)}"

    @admin.display(description="status")
    def state(self, eval_run: EvalRun) -> str:
        return render_to_string("evals/results/status.html", {"eval_run": eval_run})

    @admin.display(ordering="cost_usd")
    def cost(self, eval_run: EvalRun) -> str:
        return figure("cost_usd", eval_run.cost_usd)

    @admin.display(ordering="created_at")
    def started(self, eval_run: EvalRun) -> str:
        return moment(eval_run.created_at)

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **options: Any
    ) -> HttpResponse:
        eval_run = self.get_object(request, object_id)
        return self.page(request, "evals/results/run.html", eval_run, **run_page(request, eval_run))

    @row_view("GET")
    def compare(self, request: HttpRequest, after: EvalRun) -> HttpResponse:
        before_id = cleaned(OtherRunForm(request.GET))["before"]
        context = comparison_page(request, *find_both(caller_of(request), before_id, after.id))
        return self.page(request, "evals/results/comparison.html", after, **context)

    @row_view("POST")
    def cancel(self, request: HttpRequest, eval_run: EvalRun) -> HttpResponse:
        starting.cancel_eval(caller_of(request), eval_run)
        return self._back(request, eval_run)

    @row_view("POST")
    def resume(self, request: HttpRequest, eval_run: EvalRun) -> HttpResponse:
        starting.resume_eval(caller_of(request), eval_run, **cleaned(CapForm(request.POST)))
        return self._back(request, eval_run)

    @row_view("GET", "POST")
    def delete(self, request: HttpRequest, eval_run: EvalRun) -> HttpResponse:
        if request.method == "GET":
            lost = "Its scores go with it, so a gate can no longer count it."
            template = "console/delete.html"
            return self.page(request, template, eval_run, object=eval_run, when_deleted=lost)
        starting.delete_eval(caller_of(request), eval_run)
        return redirect(self.url_of())

    def compare_afresh(self, request: HttpRequest, suite_id: int) -> HttpResponse:
        caller = caller_of(request)
        suite = get_object_or_404(Suite.objects.visible_to(caller), id=suite_id)
        try:
            asked = cleaned(ComparingForm(request.POST))
            shared = starting.EvalRequest(repeats=asked["repeats"] or 1)
            runs = start_comparison(caller, suite, Side(), Side(model=asked["model"]), shared)
        except Forbidden as error:
            raise PermissionDenied(error.message) from error
        except AppError as error:
            messages.error(request, error.message)
            return redirect("admin:evals_suite_change", suite.id)
        return redirect(f"{self.url_of(runs[1], 'compare')}?before={runs[0].id}")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.compare_afresh))
        afresh = path("compare-suite/<int:suite_id>/", view, name="evals_evalrun_compare_suite")
        return [afresh, *super().get_urls()]

    def _back(self, request: HttpRequest, eval_run: EvalRun) -> HttpResponse:
        """To the comparison that the button was on, if it was on one."""
        before, after = (request.POST.get(side, "") for side in ("before", "after"))
        if before.isdecimal() and after.isdecimal():
            return redirect(f"{self.url_of(EvalRun(id=after), 'compare')}?before={before}")
        return redirect(self.url_of(eval_run))
