"""The operations of the caller's sources, as tools. Each call has the grant's budgets to itself."""

from dataclasses import replace
from functools import partial
from typing import Any

from mcp_types import CallToolResult, TextContent, Tool, ToolAnnotations

from agents.runs.catalog.ledger import Ledger
from agents.runs.catalog.tools import as_text, failure, is_refusal
from core.accounts.caller import Caller
from core.api.errors import as_app_error
from core.database import database_visit
from core.text import storable_json
from knowledge.catalog.access import scope_for
from knowledge.catalog.models import Grant, Source
from knowledge.catalog.operations import OPERATIONS, Operation
from knowledge.catalog.operations.registry import chosen_source
from knowledge.catalog.scope import Scope, Use
from providers.messages import Json
from providers.tools.mcp import peers
from providers.tools.tool import Mode


def catalog_tools(caller: Caller) -> list[Tool]:
    names = _source_names(caller)
    return [_as_tool(operation, names) for operation in OPERATIONS.values()] if names else []


def _source_names(caller: Caller) -> list[str]:
    if caller.limits.is_for_agents:
        return []
    granted = Grant.objects.in_force().filter(user_id=caller.user_id).values("source_id")
    sources = Source.objects.all() if caller.is_admin else Source.objects.filter(pk__in=granted)
    return list(sources.values_list("name", flat=True))


def _as_tool(operation: Operation, sources: list[str]) -> Tool:
    return Tool(
        name=operation.name,
        description=operation.description,
        input_schema=operation.schema_among(sources),
        annotations=ToolAnnotations(read_only_hint=not operation.writes),
    )


async def call_operation(
    caller: Caller, operation: Operation, arguments: Json | None, meta: Any
) -> CallToolResult:
    try:
        arguments = storable_json(arguments or {})
        is_rehearsal = peers.rehearsal_in(meta)[0] is not Mode.LIVE
        scope = await _scope_in(caller, arguments.get("source"))
        spend = partial(Ledger().spend, {"grant": scope.budgets})
        use = Use(via="mcp", is_rehearsal=is_rehearsal, is_budgeted=True, spend=spend)
        answer = await operation.call(replace(scope, use=use), arguments)
    except Exception as exception:
        answer = failure(as_app_error(exception))
    return CallToolResult(
        content=[TextContent(text=as_text(answer))],
        structured_content=answer,
        is_error=is_refusal(answer),
    )


@database_visit
def _scope_in(caller: Caller, source: object) -> Scope:
    return scope_for(caller, chosen_source(source, _source_names(caller)))
