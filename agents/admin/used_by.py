"""The agents that use a shared row, on its page."""

from django.db.models import Model
from django.http import HttpRequest
from django.template.loader import render_to_string

from agents.models import Agent
from agents.services.uses import SHARED_KINDS, uses_of
from core.console import caller_of
from core.console.sections import row_section


@row_section(*SHARED_KINDS)
def used_by(request: HttpRequest, row: Model) -> str:
    uses = uses_of(caller_of(request), row)
    if isinstance(row, Agent) and not (uses.agents or uses.others):
        return ""  # most agents are nobody's sub-agent
    return render_to_string("agents/used_by.html", {"uses": uses})
