"""Runs SQL that a model wrote, as its namespace's login."""

import asyncio

from django.conf import settings
from psycopg.sql import Identifier

from core.database import database_visit
from knowledge.state import keeper
from knowledge.state.models import Namespace
from knowledge.state.results import NOBODY, Availability, Identity, Result, SqlError, View, Views
from knowledge.state.sessions import MAX_KEPT_BYTES, Session, session
from knowledge.state.splitting import Statement, split

MAX_ROWS = 200
MAX_SQL_LENGTH = 200_000
VIEW_SECONDS = 2

_DECLARE = "DECLARE answer NO SCROLL CURSOR FOR "
_ENDINGS = ("commit", "end", "abort", "rollback")
# A namespace's own schema comes first on its search path.
_SHADOWS = """SELECT EXISTS (SELECT FROM pg_catalog.pg_proc
    WHERE pronamespace = '{schema}'::pg_catalog.regnamespace
        AND proname IN ('current_agent', 'current_username', 'current_conversation'))"""


async def availability() -> Availability:
    return await database_visit(keeper.availability)()


async def query(
    namespace: Namespace, sql: str, identity: Identity = NOBODY, *, rows: int = MAX_ROWS
) -> Result:
    statement, *others = _statements(sql)
    if others:
        raise SqlError("42601", "Send one query at a time.")
    if statement.words[0] not in ("select", "with", "values", "table", "(", "explain", "show"):
        raise SqlError("25006", "This is read-only, and takes a query. Write with db_execute.")
    async with session(namespace, identity) as opened:
        await opened.run("BEGIN READ ONLY")
        if statement.words[0] in ("explain", "show"):
            return await opened.run(statement.text, rows)
        return await _read(opened, statement.text, rows)


async def execute(
    namespace: Namespace, sql: str, identity: Identity = NOBODY, *, rows: int = MAX_ROWS
) -> list[Result]:
    """One transaction."""
    statements = _one_transaction(_statements(sql))
    measure = f"SELECT agentconsole.bytes_in('{keeper.schema_of(namespace)}')"
    async with session(namespace, identity) as opened:
        before = await opened.ask(measure)
        await opened.run("BEGIN")
        results = [await opened.run(statement.text, rows) for statement in statements]
        # Deferred triggers and held cursors would otherwise run after the checks.
        await opened.run("SET CONSTRAINTS ALL IMMEDIATE")
        await opened.run("CLOSE ALL")
        if await opened.ask("SELECT agentconsole.changed_a_role()"):
            raise SqlError("42501", "A namespace may not change its login.")
        if await opened.ask(_SHADOWS.format(schema=keeper.schema_of(namespace))):
            raise SqlError("42723", "The functions that say who is calling cannot be replaced.")
        if await opened.ask(measure) > max(before, settings.STATE_MAX_BYTES):
            raise SqlError(
                "53100",
                f"The namespace may hold {settings.STATE_MAX_BYTES:,} bytes. Nothing was changed.",
                hint="Make room with DROP, TRUNCATE or DELETE.",
            )
        await opened.run("COMMIT")
        return results


async def read_views(
    namespace: Namespace, identity: Identity = NOBODY, *, views: int, rows: int
) -> Views:
    """The first views named after the namespace. Each is read in a transaction of its own."""
    listing = f"""
        SELECT relname, left(obj_description(oid, 'pg_class'), 10000) FROM pg_class
        WHERE relnamespace = to_regnamespace('{keeper.schema_of(namespace)}') AND relkind = 'v'
            AND starts_with(relname, '{namespace.name}_') ORDER BY relname LIMIT {views + 1:d}"""
    found: Result | None = None
    shown: list[View] = []
    while found is None or len(shown) < len(found.rows):
        async with session(namespace, identity) as opened:
            found = found or await opened.run(listing, views)
            for name, comment in found.rows[len(shown) :]:
                shown.append(View(name, comment, await _view(opened, namespace, name, rows)))
                if not opened.is_idle:  # the view took its session with it
                    break
    return Views(shown, found.more)


async def _view(opened: Session, namespace: Namespace, name: str, rows: int) -> Result | SqlError:
    relation = Identifier(keeper.schema_of(namespace), name).as_string()
    opened.room = MAX_KEPT_BYTES
    outcome: Result | SqlError
    try:
        async with asyncio.timeout(VIEW_SECONDS):
            await opened.run("BEGIN READ ONLY")
            outcome = await opened.run(f"SELECT * FROM {relation} LIMIT {rows + 1:d}", rows)
    except TimeoutError:
        outcome = SqlError("57014", f"A view must answer within {VIEW_SECONDS} seconds.")
    except SqlError as error:
        outcome = error
    if not opened.is_busy:
        await opened.run("ROLLBACK")
    return outcome


async def _read(opened: Session, sql: str, rows: int) -> Result:
    try:
        await opened.run(_DECLARE + sql)
    except SqlError as error:
        if position := error.fields.get("position"):
            error.fields["position"] = str(int(position) - len(_DECLARE))
        raise
    fetched = await opened.run(f"FETCH {rows + 1:d} FROM answer", rows)
    return Result(f"SELECT {len(fetched.rows)}", fetched.columns, fetched.rows, fetched.more)


def _statements(sql: str) -> list[Statement]:
    if len(sql) > MAX_SQL_LENGTH:
        raise SqlError("54000", f"Send at most {MAX_SQL_LENGTH:,} characters of SQL at a time.")
    if "\0" in sql:
        raise SqlError("22021", "SQL cannot hold a NUL character.")
    if not (statements := split(sql)):
        raise SqlError("42601", "There is no statement to run.")
    return statements


def _one_transaction(statements: list[Statement]) -> list[Statement]:
    """A COMMIT at the end says what happens anyway. Anywhere else it would halve the batch."""
    if statements[-1].words[0] in ("commit", "end"):
        statements = statements[:-1]
    for words in (statement.words for statement in statements):
        to_savepoint = words[0] == "rollback" and "to" in words
        if (words[0] in _ENDINGS and not to_savepoint) or words[:2] == ("prepare", "transaction"):
            refusal = f"A batch is one transaction: leave {words[0].upper()} out. Nothing was run."
            raise SqlError("2D000", refusal)
    return statements
