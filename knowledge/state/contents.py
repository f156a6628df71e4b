"""What a namespace holds. Whoever calls these has checked the right to."""

import json
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from psycopg.sql import Identifier

from core.database import database_visit
from core.errors import NotFound, TooLarge
from knowledge.state import keeper
from knowledge.state.models import Namespace
from knowledge.state.results import NOBODY
from knowledge.state.sessions import session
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


async def size(namespace: Namespace) -> int:
    return await database_visit(keeper.bytes_in)(namespace)


async def export(namespace: Namespace, relation: str) -> AsyncIterator[list[Any]]:
    """The header, then each row. They wait in a file, so a slow reader holds no connection."""
    if relation not in [found.name for found in await describe(namespace)]:
        raise NotFound(f"{namespace} has no table or view named {relation}.")
    source = Identifier(keeper.schema_of(namespace), relation).as_string()
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as spool:
        async with session(namespace, NOBODY) as opened:
            await opened.run("BEGIN READ ONLY")
            await opened.run(f"DECLARE answer NO SCROLL CURSOR FOR TABLE {source}")
            while True:
                opened.room = _PAGE_BYTES
                page = await opened.run(f"FETCH {_PAGE_ROWS} FROM answer", _PAGE_ROWS)
                if page.more:
                    raise TooLarge(f"The rows of {relation} are too wide to export.")
                if not page.rows:
                    break
                spool.writelines(f"{as_json(row)}\n" for row in page.rows)
        spool.seek(0)
        yield page.columns
        for line in spool:
            yield json.loads(line, parse_float=Decimal)


@database_visit
def reset(namespace: Namespace) -> None:
    keeper.require_on()
    keeper.end(namespace)
    keeper.provide(namespace, afresh=True)


@database_visit
def drop(namespace: Namespace) -> None:
    keeper.require_on()
    keeper.end(namespace)
    keeper.remove(namespace)
