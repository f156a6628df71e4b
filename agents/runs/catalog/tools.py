"""The operations of an agent's sources, as its tools. Each is one tool, whatever the sources."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from agents.runs.catalog.scoping import scope_now
from agents.spec import CatalogSpec
from core.database import database_visit
from core.errors import AppError
from knowledge.catalog.operations import OPERATIONS, Operation
from knowledge.catalog.operations.registry import chosen_source
from knowledge.catalog.records.watermarks import WriteNotSeen
from knowledge.catalog.scope import Scope
from providers.calls import Note
from providers.messages import Json
from providers.tools.tool import CallContext, Output, Tool

if TYPE_CHECKING:
    from agents.runs.opening import Turn

ROWS_SPENT = "row_budget_exceeded"

Offered = dict[str, list[Operation]]  # by source


def operations_for(bound: CatalogSpec, scope: Scope | None = None) -> list[Operation]:
    """With a scope, only those that it has a use for."""
    allowed = [each for each in OPERATIONS.values() if bound.writes != "deny" or not each.writes]
    return [each for each in allowed if scope is None or each.is_offered(scope)]


def catalog_tools(turn: "Turn", offered: Offered) -> Iterator[Tool]:
    bindings = {bound.source: bound for bound in turn.agent.spec.catalog}
    for operation in OPERATIONS.values():
        if sources := {name: bindings[name] for name in offered if operation in offered[name]}:
            yield _tool(turn, sources, operation)


def _tool(turn: "Turn", sources: dict[str, CatalogSpec], operation: Operation) -> Tool:
    needs_approval = operation.writes and any(each.writes == "approve" for each in sources.values())
    return Tool(
        operation.name,
        operation.description,
        operation.schema_among([*sources]),
        partial(_call, turn, sources, operation),
        read_only=not operation.writes,
        needs_approval=needs_approval,
        # Its rejections have paths and alternatives. But nobody is asked to approve a mistake.
        checks_arguments=not needs_approval,
    )


async def _call(
    turn: "Turn",
    sources: dict[str, CatalogSpec],
    operation: Operation,
    arguments: Json,
    context: CallContext,
) -> Output:
    try:
        bound = sources[chosen_source(arguments.get("source"), sources)]
        scope = await database_visit(scope_now)(turn, bound)
        arguments = arguments | {"source": scope.source.name}  # it may since have been renamed
        use = replace(scope.use, model_budget=context.budget)
        answer = await operation.call(replace(scope, use=use), arguments)
    except AppError as error:
        note = Note(error.code, f"{operation.name}: {error.message}")
        return Output(as_text(failure(error)), is_error=True, notes=(note,))
    notes = tuple(_shortfalls(operation, answer))
    return Output(as_text(answer), is_error=is_refusal(answer), notes=notes)


def _shortfalls(operation: Operation, answer: Json) -> Iterator[Note]:
    """Other rejections are the model's own mistakes, which it is expected to repair."""
    for problem in answer.get("errors", ()):
        if problem["code"] == ROWS_SPENT:
            yield Note("budget_exhausted", f"{operation.name}: {problem['message']}")
        elif problem["code"] == WriteNotSeen.code:
            yield Note(WriteNotSeen.code, f"{operation.name}: {problem['message']}")
    if pending := answer.get("retrieval", {}).get("pendingRows"):
        yield Note("rows_not_embedded", f"A search left out rows not yet embedded: {pending:,}.")


def failure(error: AppError) -> Json:
    return {"status": "failed", "errors": [error.as_json()]}


def is_refusal(answer: Json) -> bool:
    return "errors" in answer


def as_text(answer: Json) -> str:
    return json.dumps(answer, ensure_ascii=False, separators=(",", ":"))
