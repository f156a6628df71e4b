"""The agents that a caller may pick, as pages of tools. Catalogs come first."""

import json
import re
from typing import Any

from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_PARAMS, ListToolsResult, Tool

from agents.chat.mcp.catalog import catalog_tools
from agents.models import Agent
from agents.models.served import served
from core.accounts.caller import Caller
from core.database import database_visit
from core.fields import validate_name
from providers.tools.mcp.peers import AGENT_PREFIX, REHEARSES

PAGE_SIZE = 200

QUESTION_SCHEMA = {
    "type": "object",
    "properties": {
        "question": {
            "type": "string",
            "description": "The agent sees nothing else, so repeat every name and fact it needs.",
        }
    },
    "required": ["question"],
    "additionalProperties": False,
}


def agent_behind(tool: str) -> str | None:
    """Only a plain name, so that neither a draft nor the default agent can be asked for."""
    name = tool.removeprefix(AGENT_PREFIX)
    return name if name != tool and re.match(validate_name.regex, name) else None


@database_visit
def list_tools(caller: Caller, cursor: str | None) -> ListToolsResult:
    """The cursor is the last tool of the page before, so a change between pages skips nothing."""
    agents = Agent.objects.pickable_by(caller).order_by("name")
    if cursor:
        if (last := agent_behind(cursor)) is None:
            raise MCPError(INVALID_PARAMS, "This cursor is not one that this server gave.")
        agents = agents.filter(name__gt=last)
    rows = agents.values_list("name", served("summary"), served("output_schema"))
    tools = [_as_tool(*row) for row in rows[: PAGE_SIZE + 1]]
    more = tools[PAGE_SIZE - 1].name if len(tools) > PAGE_SIZE else None
    operations = [] if cursor else catalog_tools(caller)
    return ListToolsResult(tools=operations + tools[:PAGE_SIZE], next_cursor=more)


def _as_tool(name: str, summary: str, contract_json: str | None) -> Tool:
    contract: Any = json.loads(contract_json) if contract_json else None
    return Tool(
        name=AGENT_PREFIX + name,
        title=name,
        description=f"Asks the agent {name}. {summary}".strip(),
        input_schema=QUESTION_SCHEMA,
        output_schema=contract and {**contract, "type": "object"},
        _meta={REHEARSES: True},
    )
