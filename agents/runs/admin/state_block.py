"""The block, on its namespace's page."""

from typing import Any

from django.http import HttpRequest
from django.template.loader import render_to_string

from agents.runs.state.seeing import block_seen, onlookers
from core.console import caller_of
from core.console.sections import row_section
from core.errors import AppError
from knowledge.state.models import Namespace
from knowledge.state.results import StateOff


@row_section(Namespace)
def state_block(request: HttpRequest, namespace: Namespace) -> str:
    caller, asked = caller_of(request), request.GET.get("agent")
    agents = onlookers(caller, namespace)
    chosen = asked if asked in agents else next(iter(agents), None)
    shown: dict[str, Any] = {"agents": agents, "chosen": chosen}
    try:
        shown["seen"] = block_seen(caller, namespace, chosen)
    except StateOff:  # the page says so
        return ""
    except AppError as error:
        shown["problem"] = error.reason
    return render_to_string("state/block.html", shown)
