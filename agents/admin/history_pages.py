"""An agent's History page, what is done from it, and the page that tries two sides at once."""

from typing import Any, ClassVar

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from agents.history.columns import side_by_side
from agents.history.differences import differences
from agents.history.timeline import standing_of, timeline_of
from agents.models import Agent
from agents.services.revisions import find_revision, publish_agent, roll_back_agent, unpublish_agent
from agents.services.skills import withhold_skills
from core.console import RowsAdmin, caller_of, row_view
from core.console.sections import sections_of
from core.errors import Conflict, Invalid
from providers.models import LanguageModel, ModelKind


class HistoryPages(RowsAdmin):
    row_views: ClassVar[tuple[str, ...]] = (
        "history",
        "side_by_side",
        "publish",
        "unpublish",
        "roll_back",
    )

    @row_view("GET")
    def history(self, request: HttpRequest, agent: Agent) -> HttpResponse:
        context = _pair(request, agent)
        specs = [context[side].spec for side in ("before", "after")]
        withhold_skills(caller_of(request), specs)
        changes = [
            (found, side_by_side(words) if (words := found.words) else None)
            for found in differences(*specs)
        ]
        context["publishing_sections"] = sections_of(request, context["after"])
        events = timeline_of(agent, request.GET.get("page"))
        template = "agents/history/page.html"
        return self.page(request, template, agent, changes=changes, events=events, **context)

    @row_view("GET")
    def side_by_side(self, request: HttpRequest, agent: Agent) -> HttpResponse:
        context = _pair(request, agent)
        models = LanguageModel.objects.visible_to(caller_of(request)).select_related("provider")
        names = sorted(map(str, models.filter(kind=ModelKind.CHAT, enabled=True)))
        sides = [
            {"title": title, "number": revision.number, "chat": f"{agent}@{revision.number}"}
            for title, revision in [("Left", context["before"]), ("Right", context["after"])]
        ]
        template = "agents/history/side_by_side.html"
        return self.page(request, template, agent, sides=sides, models=names, **context)

    @row_view("POST")
    def publish(self, request: HttpRequest, agent: Agent) -> HttpResponse:
        number = _posted_number(request)
        try:
            publish_agent(caller_of(request), agent, number, request.POST.get("reason", ""))
            messages.success(request, f"Callers now get revision {number}.")
        except Conflict as error:
            messages.error(request, error.message)
        return self._back(request, agent)

    @row_view("POST")
    def unpublish(self, request: HttpRequest, agent: Agent) -> HttpResponse:
        unpublish_agent(caller_of(request), agent, request.POST.get("reason", ""))
        messages.success(request, "Callers now get every edit as it is saved.")
        return self._back(request, agent)

    @row_view("POST")
    def roll_back(self, request: HttpRequest, agent: Agent) -> HttpResponse:
        number, newest = _posted_number(request), find_revision(agent, None).number
        try:
            roll_back_agent(caller_of(request), agent, number, request.POST.get("reason", ""))
            messages.success(request, _outcome_of_rollback(agent, number, newest))
        except Conflict as error:
            messages.error(request, error.message)
        return self._back(request, agent)

    def _back(self, request: HttpRequest, agent: Agent) -> HttpResponse:
        return redirect(
            self.url_of(agent, "change" if "from_editor" in request.POST else "history")
        )


def _pair(request: HttpRequest, agent: Agent) -> dict[str, Any]:
    """The revisions asked for. By default what is unpublished, or else the last change."""
    agent.require_editor(caller_of(request))
    standing = standing_of(find_revision(agent, None))
    after = _number(request.GET.get("to")) or standing.newest
    is_draft = standing.served < after == standing.newest
    before = _number(request.GET.get("from")) or (standing.served if is_draft else after - 1 or 1)
    return {
        "agent": agent,
        "standing": standing,
        "before": find_revision(agent, before),
        "after": find_revision(agent, after),
    }


def _number(text: str | None) -> int | None:
    try:
        return int(text) if text else None
    except ValueError:
        raise Invalid(f"“{text}” is not the number of a revision.") from None


def _posted_number(request: HttpRequest) -> int:
    if (number := _number(request.POST.get("revision"))) is None:
        raise Invalid("Choose a revision.")
    return number


def _outcome_of_rollback(agent: Agent, number: int, former_newest: int) -> str:
    now = find_revision(agent, None)
    is_new = now.number != former_newest
    said = [
        f"Restored revision {number} as revision {now.number}." if is_new else "Nothing changed."
    ]
    if kept := differences(find_revision(agent, number).spec, now.spec):
        said.append(f"What is shared stays as it is: {', '.join(k.label for k in kept)}.")
    if agent.published:
        said.append(f"Callers still get revision {agent.published}.")
    return " ".join(said)
