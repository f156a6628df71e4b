"""What an outside database holds, and whether a catalog fits it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import psycopg

from knowledge.catalog.definition import Catalog, Kind
from knowledge.catalog.definition.checks import Problem
from knowledge.catalog.storage import outside

TableName = tuple[str, str]

# The kinds that can be read from a type without loss, the most fitting first. Any can be text.
_KINDS = {
    "bool": (Kind.BOOLEAN,),
    **dict.fromkeys(("int2", "int4", "int8"), (Kind.INTEGER, Kind.DECIMAL, Kind.MONEY)),
    **dict.fromkeys(("numeric", "float4", "float8", "money"), (Kind.DECIMAL, Kind.MONEY)),
    "date": (Kind.DATE, Kind.TIMESTAMP),
    **dict.fromkeys(("timestamp", "timestamptz"), (Kind.TIMESTAMP,)),
    **dict.fromkeys(("_text", "_varchar"), (Kind.TEXT_LIST,)),
    "uuid": (Kind.ID,),
}

_COLUMNS = """
    SELECT space.nspname::text, class.relname::text,
        coalesce(obj_description(class.oid, 'pg_class'), ''),
        attname::text, type.typname::text, coalesce(col_description(class.oid, attnum), ''),
        information_schema._pg_numeric_scale(type.oid, greatest(atttypmod, own.typtypmod)),
        ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = type.oid
            ORDER BY enumsortorder),
        EXISTS(SELECT FROM pg_constraint
            WHERE conrelid = class.oid AND contype = 'p' AND conkey = ARRAY[attnum]),
        (SELECT ARRAY[far_space.nspname::text, far.relname::text] FROM pg_constraint link
            JOIN pg_constraint key ON key.conrelid = link.confrelid
                AND key.contype = 'p' AND key.conkey = link.confkey
            JOIN pg_class far ON far.oid = link.confrelid AND NOT far.relispartition
            JOIN pg_namespace far_space ON far_space.oid = far.relnamespace
            WHERE link.conrelid = class.oid AND link.contype = 'f' AND link.conkey = ARRAY[attnum]
            LIMIT 1)
    FROM pg_class class
    JOIN pg_namespace space ON space.oid = relnamespace
    JOIN pg_attribute ON attrelid = class.oid AND attnum > 0 AND NOT attisdropped
    JOIN pg_type own ON own.oid = atttypid
    JOIN pg_type type ON type.oid = coalesce(nullif(own.typbasetype, 0), own.oid)
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition
        AND nspname !~ '^pg_' AND nspname <> 'information_schema'
        AND has_schema_privilege(space.oid, 'USAGE')
        AND has_column_privilege(class.oid, attnum, 'SELECT')
    ORDER BY 1, 2, attnum
"""


@dataclass(frozen=True, slots=True)
class OutsideColumn:
    name: str
    type: str
    comment: str
    places: int | None
    labels: list[str]
    is_key: bool
    refers_to: list[str] | None

    @property
    def kinds(self) -> tuple[Kind, ...]:
        return (*_KINDS.get(self.type, ()), Kind.TEXT, Kind.ID, Kind.ENUM)


@dataclass(frozen=True, slots=True)
class OutsideTable:
    schema: str
    name: str
    comment: str
    columns: list[OutsideColumn]

    @property
    def label(self) -> str:
        return f"{self.schema}.{self.name}"


def tables_in(database: psycopg.Connection[Any]) -> dict[TableName, OutsideTable]:
    """The tables, views and columns that its login may read."""
    database.execute("SET LOCAL statement_timeout = '15s'")
    return {
        (schema, name): OutsideTable(schema, name, comment, [OutsideColumn(*r[3:]) for r in rows])
        for (schema, name, comment), rows in groupby(database.execute(_COLUMNS), lambda r: r[:3])
    }


def tables_of(source_id: int) -> dict[TableName, OutsideTable]:
    try:
        with outside.connected_to(source_id) as database:
            return tables_in(database)
    except psycopg.Error as error:
        reason = outside.explained(error)
        raise outside.Unavailable(f"The source's database cannot be read: {reason}") from error


def misfits(catalog: Catalog, tables: Mapping[TableName, OutsideTable]) -> Iterator[Problem]:
    for at, dataset in enumerate(catalog.datasets):
        if dataset.table is None:
            continue
        if not (table := tables.get((dataset.table_schema, dataset.table))):
            name = f"{dataset.table_schema}.{dataset.table}"
            yield f"datasets[{at}].table", f"There is no table {name} that the login may read."
            continue
        columns = {column.name: column for column in table.columns}
        for n, field in enumerate(dataset.fields):
            path, name = f"datasets[{at}].fields[{n}]", field.column or field.name
            if not (column := columns.get(name)):
                choices = f"Choose from: {', '.join(columns)}."
                yield f"{path}.column", f"{table.label} has no column “{name}”. {choices}"
            elif field.kind not in column.kinds:
                choices = ", ".join(dict.fromkeys(column.kinds))
                yield f"{path}.kind", f"“{name}” is of type {column.type}. Choose from: {choices}."
