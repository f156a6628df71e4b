"""The names that a key could have, for the caller."""

from collections.abc import Iterable
from typing import Any

from agents.handlers import installed_handlers
from agents.models import Agent, AllowedFunction
from agents.workflows.models import Workflow
from core.accounts.caller import Caller
from core.accounts.models import Organization
from core.console.choosing import MOST_LISTED
from providers.tools.listing import usable_names
from providers.tools.models import Server


def suggestions_for(key: str, caller: Caller) -> Iterable[str] | None:
    """None if the key names nothing."""
    rows: Any
    match key:
        case "tool":
            servers = dict(
                Server.objects.visible_to(caller).values_list("id", "name")[:MOST_LISTED]
            )
            listed = usable_names(list(servers)).items()
            return sorted(f"{servers[id]}.{tool}" for id, tools in listed for tool in tools)
        case "handler":
            return sorted(installed_handlers())
        case "agent":
            rows = Agent.objects.pickable_by(caller)
        case "workflow":
            rows = Workflow.objects.visible_to(caller)
        case "function":
            rows = AllowedFunction.objects.visible_to(caller)
        case "organization" | "approvers":
            rows = Organization.objects.visible_to(caller)
        case _:
            return None
    return list(rows.values_list("name", flat=True)[:MOST_LISTED])
