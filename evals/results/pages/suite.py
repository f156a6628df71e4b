"""The panels on a suite's page: the buttons that compare, and its scores over time."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models import Max
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import dateformat, timezone

from agents.models import Agent
from core.accounts.caller import Caller
from core.console import caller_of
from core.console.plots import Series, Step, line_plot
from evals.models import EvalRun, EvalStatus, Suite
from evals.results.figures import TITLES, figure
from evals.running.starting import MAX_REPEATS
from evals.shapes import SCORES
from providers.models import LanguageModel, ModelKind

PLOTTED_RUNS = 40
LISTED_RUNS = 3


class ComparingForm(forms.Form):
    model = forms.CharField(required=False)
    repeats = forms.IntegerField(min_value=1, max_value=MAX_REPEATS, required=False)


def comparing(request: HttpRequest, suite: Suite) -> str:
    caller = caller_of(request)
    agents = Agent.objects.editable_by(caller).annotate(newest=Max("revisions__number"))
    if not (agent := agents.filter(id=suite.agent_id).first()):
        return ""
    models = _chat_models(caller)
    context = {"suite": suite, "agent": agent, "models": models, "max_repeats": MAX_REPEATS}
    return render_to_string("evals/results/start_comparing.html", context, request)


def over_time(request: HttpRequest, suite: Suite) -> str:
    """A run of some cases or of another model is not plotted: it would pass for a change."""
    whole = suite.runs.filter(
        status=EvalStatus.FINISHED, agent=suite.agent_id, only_cases=None, model=""
    )
    plotted = list(whole[:PLOTTED_RUNS])[::-1]
    latest = [(eval_run, _means(eval_run)) for eval_run in suite.runs.all()[:LISTED_RUNS]]
    context: dict[str, Any] = {"suite": suite, "latest": latest}
    if plotted:
        steps, series = _steps(plotted), _series(plotted)
        context["plot"] = line_plot(f"Scores of {suite}", steps, series, 1, "{:.0%}".format)
    return render_to_string("evals/results/over_time.html", context, request)


def _means(eval_run: EvalRun) -> list[tuple[str, float]]:
    means = ((score, eval_run.scores.get(score, {}).get("mean")) for score in SCORES)
    return [(score, mean) for score, mean in means if mean is not None]


def _chat_models(caller: Caller) -> list[str]:
    models = LanguageModel.objects.visible_to(caller).filter(kind=ModelKind.CHAT, enabled=True)
    return sorted(map(str, models.select_related("provider")))


def _steps(eval_runs: Sequence[EvalRun]) -> list[Step]:
    steps = []
    for previous, run in zip([None, *eval_runs], eval_runs, strict=False):
        when = timezone.localtime(run.created_at)
        step = Step(
            label=dateformat.format(when, "j M"),
            title=f"{dateformat.format(when, 'j M Y, H:i')}, revision {run.revision}",
            url=reverse("admin:evals_evalrun_change", args=[run.id]),
            mark="" if previous and previous.revision == run.revision else f"r{run.revision}",
        )
        steps.append(step)
    return steps


def _series(eval_runs: Sequence[EvalRun]) -> list[Series]:
    series = []
    for score in SCORES:
        means = [run.scores[score]["mean"] for run in eval_runs]
        errors = [run.scores[score]["stderr"] for run in eval_runs]
        if any(mean is not None for mean in means):
            series.append(Series(TITLES[score], means, [figure(score, m) for m in means], errors))
    return series
