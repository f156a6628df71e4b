"""The tools with which an agent keeps its state."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from agents.runs.state.access import identity_of, namespace_of, told, unavailable
from agents.runs.state.wording import GUIDE
from agents.spec import StateSpec
from core.database import database_visit
from core.errors import AppError
from core.outages import DatabaseUnavailable
from knowledge.state import contents, statements
from knowledge.state.models import Namespace
from knowledge.state.results import Result, SqlError
from knowledge.state.values import as_json
from providers.messages import Json
from providers.tools.tool import CallContext, Mode, Output, Tool

if TYPE_CHECKING:
    from agents.runs.opening import Turn

EXECUTE = (
    "Runs PostgreSQL statements on your state, DDL included. Those of one call are one transaction,"
    " and the result of each comes back."
)
QUERY = f"Runs one read-only PostgreSQL query on your state, for up to {statements.MAX_ROWS} rows."
SCHEMA = "Lists your tables and views, with their columns, constraints and definitions."
MODELLING = "Gives a guide to designing your tables and views."
HELD_BACK = "This is a rehearsal, so the statements were not run and the state is unchanged."
TAKES_SQL = {"type": "object", "properties": {"sql": {"type": "string"}}, "required": ["sql"]}
TAKES_NOTHING = {"type": "object", "properties": {}}


def state_tools(turn: "Turn", state: StateSpec) -> list[Tool]:
    identity = identity_of(turn)

    async def answer(work: Callable[[Namespace], Awaitable[Any]]) -> Output:
        try:
            found = await work(await database_visit(namespace_of)(turn, state))
        except SqlError as error:
            if error.is_connection_lost:
                raise DatabaseUnavailable from error
            return Output(as_json(error.as_json()), is_error=True)
        except AppError as error:
            refusal = as_json(told(error).as_json())
            return Output(refusal, is_error=True, notes=(unavailable(error),))
        return Output(as_json(_plain(found)))

    async def execute(arguments: Json, context: CallContext) -> Output:
        # Not even run and rolled back, since that would move sequences.
        if context.mode is not Mode.LIVE:
            return Output(HELD_BACK)
        return await answer(partial(statements.execute, sql=arguments["sql"], identity=identity))

    async def query(arguments: Json, context: CallContext) -> Output:
        return await answer(partial(statements.query, sql=arguments["sql"], identity=identity))

    async def schema(arguments: Json, context: CallContext) -> Output:
        return await answer(contents.describe)

    async def guide(arguments: Json, context: CallContext) -> Output:
        return Output(GUIDE.format(namespace=state.namespace))

    return [
        Tool("db_execute", EXECUTE, TAKES_SQL, execute, needs_approval=state.approve),
        Tool("db_query", QUERY, TAKES_SQL, query, read_only=True),
        Tool("db_schema", SCHEMA, TAKES_NOTHING, schema, read_only=True),
        Tool("db_guide", MODELLING, TAKES_NOTHING, guide, read_only=True),
    ]


def _plain(found: Result | contents.Relation | list[Any]) -> Any:
    if isinstance(found, list):
        return [_plain(each) for each in found]
    if isinstance(found, Result) and found.columns:
        return vars(found)
    return {key: value for key, value in vars(found).items() if value}
