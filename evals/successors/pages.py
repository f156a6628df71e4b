"""The page that replaces a model, and the button that leads there."""

from collections.abc import Sequence
from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import path
from django.views.decorators.http import require_http_methods

from agents.services.uses import agents_using
from core.console import caller_of
from core.console.sections import row_button
from core.errors import AppError
from core.text import storable
from evals.models import UNFINISHED
from evals.results.figures import counted
from evals.successors.comparing import compare_successor
from evals.successors.moving import move_agents
from evals.successors.placements import find_successor
from evals.successors.plan import plan_for
from providers.models import LanguageModel, ModelKind

MOST_TOLD = 5


@row_button(LanguageModel)
def offer_to_replace(request: HttpRequest, model: LanguageModel) -> str:
    if not agents_using(model).exists():
        return ""
    return render_to_string("evals/successors/button.html", {"model": model})


@require_http_methods(["GET", "POST"])
def replace(request: HttpRequest, object_id: str) -> HttpResponse:
    models: Any = admin.site.get_model_admin(LanguageModel)
    caller, model = caller_of(request), models.get_object(request, object_id)
    name, after = (storable(request.GET.get(key, "")) for key in ("successor", "after"))
    successor = None
    try:
        if name or request.method == "POST":
            successor = find_successor(caller, model, name)
        if successor and request.method == "POST":
            if "turn" in request.POST:  # to another page, with this one's ticks remembered
                _kept(request, model)
            else:
                (_move if "move" in request.POST else _compare)(request, model, successor)
            return redirect(request.get_full_path())
    except AppError as error:
        messages.error(request, error.message)
    plan = plan_for(caller, model, successor, after)
    choices = LanguageModel.objects.visible_to(caller).filter(kind=ModelKind.CHAT, enabled=True)
    comparisons = [each for entry in plan.entries for each in entry.comparisons]
    runs = [run for each in comparisons for run in each.runs]
    runs += [entry.gate_run for entry in plan.entries if entry.gate_run]
    context = {
        "plan": plan,
        "successor": successor,
        "choices": sorted(map(str, choices.exclude(id=model.id).select_related("provider"))),
        "kept": request.session.get(_kept_key(model), []),
        "has_suites": bool(comparisons),
        "is_going": any(run.status in UNFINISHED for run in runs),
    }
    return models.page(request, "evals/successors/replace.html", model, **context)


def _compare(request: HttpRequest, model: LanguageModel, successor: LanguageModel) -> None:
    after = storable(request.GET.get("after", ""))
    started = compare_successor(caller_of(request), model, successor, _kept(request, model), after)
    problems = [f"{each.suite} was not run. {each.problem}" for each in started if each.problem]
    if count := len(started) - len(problems):
        messages.success(request, f"Comparing on {counted(count, 'suite')}. No agent has changed.")
    elif not problems:
        messages.info(request, "The agents that are ticked have no further suite to run.")
    _warn(request, problems)


def _move(request: HttpRequest, model: LanguageModel, successor: LanguageModel) -> None:
    reason = request.POST.get("reason", "")
    moved = move_agents(caller_of(request), model, successor, _kept(request, model), reason)
    waiting = [f"Callers of {e.agent} stay on {model}. {e.waits_for}" for e in moved if e.waits_for]
    if count := len(moved) - len(waiting):
        messages.success(request, f"Moved {counted(count, 'agent')} to {successor}.")
    elif not waiting:
        messages.info(request, "Nothing was moved. Tick the agents to move.")
    _warn(request, waiting)


def _kept(request: HttpRequest, model: LanguageModel) -> list[str]:
    """Those left unticked, on any page. They stay so while the person compares and comes back."""
    shown, ticked = (set(map(storable, request.POST.getlist(key))) for key in ("shown", "ticked"))
    names = (set(request.session.get(_kept_key(model), [])) | shown) - ticked
    agents = agents_using(model).editable_by(caller_of(request)).filter(name__in=names)
    kept = request.session[_kept_key(model)] = list(agents.values_list("name", flat=True))
    return kept


def _kept_key(model: LanguageModel) -> str:
    return f"kept_on_model_{model.id}"


def _warn(request: HttpRequest, warnings: Sequence[str]) -> None:
    for warning in warnings[:MOST_TOLD]:
        messages.warning(request, warning)
    if len(warnings) > MOST_TOLD:
        messages.warning(
            request, f"And {len(warnings) - MOST_TOLD:,} more, which are listed below."
        )


urlpatterns = [
    path(
        "providers/languagemodel/<str:object_id>/replace/",
        admin.site.admin_view(replace),
        name="replace-model",
    )
]
