"""What a namespace holds. Whoever calls these has checked the right to."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO, Any

import psycopg
from psycopg.sql import Identifier

from core.database import database_visit
from core.errors import NotFound, TooLarge
from core.spreadsheets import BYTE_ORDER_MARK, csv_lines
from knowledge.state import keeper
from knowledge.state.models import Namespace
from knowledge.state.results import NOBODY, SqlError
from knowledge.state.sessions import Session, session
from knowledge.state.values import as_json

_PAGE_ROWS = 500
_PAGE_BYTES = 64 << 20
_RELATIONS = """
    SELECT relname,
        CASE relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized' ELSE 'table' END,
        obj_description(c.oid, 'pg_class'),
        ARRAY(SELECT json_build_object('name', attname, 'type', format_type(atttypid, atttypmod),
                'nullable', NOT attnotnull, 'default', pg_get_expr(adbin, adrelid),
                'comment', col_description(c.oid, attnum))
            FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
            WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
        ARRAY(SELECT pg_get_constraintdef(oid) FROM pg_constraint
            WHERE conrelid = c.oid AND contype <> 'n' ORDER BY conname),
        ARRAY(SELECT pg_get_indexdef(indexrelid, 0, true) FROM pg_index
            WHERE indrelid = c.oid AND NOT indisprimary ORDER BY 1),
        CASE WHEN relkind IN ('v', 'm') THEN pg_get_viewdef(c.oid, true) END,
        pg_total_relation_size(c.oid)
    FROM pg_class c WHERE relnamespace = to_regnamespace('{schema}')
        AND relkind IN ('r', 'p', 'v', 'm') ORDER BY relname"""


@dataclass(frozen=True)
class Relation:
    name: str
    kind: str  # table, view or materialized
    comment: str | None
    columns: list[dict[str, Any]]
    constraints: list[str]
    indexes: list[str]
    definition: str | None
    bytes: int


async def describe(namespace: Namespace) -> list[Relation]:
    async with session(namespace, NOBODY) as opened:
        opened.room = _PAGE_BYTES
        found = await opened.run(_RELATIONS.format(schema=keeper.schema_of(namespace)), 10_000)
    return [Relation(*row) for row in found.rows]


async def as_csv(namespace: Namespace, relation: str) -> IO[bytes]:
    """The rows wait in a file, so that a slow reader holds no connection."""
    if relation not in [found.name for found in await describe(namespace)]:
        raise NotFound(f"{namespace} has no table or view “{relation}”.")
    with ExitStack() as on_failure:
        spool = on_failure.enter_context(tempfile.TemporaryFile())
        async with session(namespace, NOBODY) as opened:
            await _copy(opened, Identifier(keeper.schema_of(namespace), relation), spool)
        on_failure.pop_all()
    spool.seek(0)
    return spool


async def _copy(opened: Session, source: Identifier, spool: IO[bytes]) -> None:
    await opened.run("BEGIN READ ONLY")
    await opened.run(f"DECLARE answer NO SCROLL CURSOR FOR TABLE {source.as_string()}")
    while True:
        opened.room = _PAGE_BYTES
        page = await opened.run(f"FETCH {_PAGE_ROWS} FROM answer", _PAGE_ROWS)
        if page.more:
            raise TooLarge("Its rows are too wide to export.")
        if not spool.tell():
            spool.write((BYTE_ORDER_MARK + csv_lines([page.columns])).encode())
        if not page.rows:
            return
        spool.write(csv_lines([*map(_flat, row)] for row in page.rows).encode())


def _flat(cell: Any) -> Any:
    return as_json(cell) if isinstance(cell, list | dict) else cell


@database_visit
def reset(namespace: Namespace) -> None:
    with _emptying(namespace):
        keeper.provide(namespace, afresh=True)


@database_visit
def drop(namespace: Namespace) -> None:
    with _emptying(namespace):
        keeper.remove(namespace)


@contextmanager
def _emptying(namespace: Namespace) -> Iterator[None]:
    keeper.require_on()
    keeper.end(namespace)
    try:
        yield
    except psycopg.Error as error:
        raise SqlError.of(error) from error
