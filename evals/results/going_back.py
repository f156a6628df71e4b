"""The button that takes callers back to a revision that did better."""

from django.http import HttpRequest
from django.template.loader import render_to_string

from agents.history.timeline import switched_off_model
from agents.models import Agent
from agents.services.revisions import find_revision
from core.console import caller_of
from evals.models import EvalRun


def way_back(request: HttpRequest, before: EvalRun, after: EvalRun) -> str:
    """Offered while callers get `after`, and only to a revision that they have had."""
    is_of_revisions = before.agent_id == after.agent_id and not (before.model or after.model)
    if not is_of_revisions or before.revision == after.revision:
        return ""
    agent = Agent.objects.editable_by(caller_of(request)).filter(id=after.agent_id).first()
    if agent is None or not _was_served(agent, before.revision):
        return ""
    served = agent.published or find_revision(agent, None).number
    context = {"agent": agent, "served": served, "before": before, "after": after}
    context["switched_off_model"] = switched_off_model(find_revision(agent, before.revision))
    return render_to_string("evals/results/way_back.html", context, request)


def _was_served(agent: Agent, number: int) -> bool:
    """It was published, or was made while callers got every edit."""
    if agent.publications.filter(revision=number).exists():
        return True
    made_at = find_revision(agent, number).created_at
    in_force = agent.publications.filter(created_at__lt=made_at).first()
    return in_force is None or in_force.revision is None
