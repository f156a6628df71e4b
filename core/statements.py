"""Cheap statements, for those that every turn makes. Anything else should use the ORM as it is.

Building a query costs the ORM several times what running it does. Only SQL is kept here, never
a row. PostgreSQL keeps the plans too, where the connection has a `prepare_threshold`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.backends.postgresql.base import ServerBindingCursor
from django.db.backends.utils import CursorWrapper
from django.db.models.expressions import DatabaseDefault
from django.db.models.sql import Query

Row = Sequence[Any]
_BindingCursor: Any = ServerBindingCursor  # its stub takes no connection


class Slot(models.Expression):
    """Stands in a CompiledQuery for a value that is given each time, and sent as it is."""

    def __init__(self, name: str) -> None:
        super().__init__(output_field=models.Field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


class CompiledQuery:
    """A `values_list` that is turned into SQL once, and asks the database every time.

    `alongside` is the SQL and the parameters of a write, which is made in the same statement.
    """

    def __init__(
        self,
        queryset: models.QuerySet[Any, Any],
        alongside: tuple[str, Sequence[Any]] | None = None,
    ) -> None:
        self._query, self._alongside = queryset.query, alongside

    def first(self, **values: Any) -> Row | None:
        try:
            compiler, sql, params, converters = self._compiled
        except EmptyResultSet:  # the ORM sees that nothing can match
            return None
        rows = _execute(sql, [values[p.name] if isinstance(p, Slot) else p for p in params])
        return next(compiler.apply_converters(rows, converters), None)

    @cached_property
    def _compiled(self) -> tuple[Any, str, Sequence[Any], Any]:
        compiler = self._query.clone().get_compiler(DEFAULT_DB_ALIAS)
        sql, params = compiler.as_sql()
        if self._alongside:
            write, own = self._alongside
            sql, params = f"WITH alongside AS ({write}) {sql}", (*own, *params)
        return compiler, sql, params, compiler.get_converters([c for c, *_ in compiler.select])


@dataclass(frozen=True, slots=True)
class Write:
    """One row's insert or update, for `write_together`. No `save` is called, and no signal sent."""

    head: str  # up to where a FROM may go
    params: Sequence[Any]
    tail: str = ""


def inserting(row: models.Model, *, on_conflict: str = "") -> Write:
    given = {
        field: value
        for field in row._meta.concrete_fields
        if not isinstance(value := field.pre_save(row, add=True), DatabaseDefault)
        and not (field.primary_key and value is None)
    }
    columns, values, params = _as_sql(given)
    head = f'INSERT INTO "{row._meta.db_table}" ({columns}) SELECT {values}'
    return Write(head, params, on_conflict and f"ON CONFLICT {on_conflict}")


def updating(model: type[models.Model], where: dict[str, Any], changes: dict[str, Any]) -> Write:
    field = model._meta.get_field
    columns, values, params = _as_sql({field(name): new for name, new in changes.items()})
    keys, wanted, key_params = _as_sql({field(name): value for name, value in where.items()})
    head = f'UPDATE "{model._meta.db_table}" SET ({columns}) = ROW({values})'
    return Write(head, [*params, *key_params], f"WHERE ({keys}) = ({wanted})")


def write_together(first: Write, *inserts: Write) -> Any:
    """One statement, and so all or nothing even outside a transaction.

    Gives the id of the row that `first` wrote. If it wrote none, nothing is inserted either.
    """
    parts = [f"first AS ({first.head} {first.tail} RETURNING id)"]
    parts += [f"then_{n} AS ({w.head} FROM first {w.tail})" for n, w in enumerate(inserts)]
    params = [param for write in (first, *inserts) for param in write.params]
    rows = _execute(f"WITH {', '.join(parts)} SELECT id FROM first", params)
    return rows[0][0] if rows else None


def insert_together(first: models.Model, *others: models.Model) -> None:
    """They may refer to each other. All but `first` must bring their own ids."""
    first.pk = write_together(*map(inserting, (first, *others)))
    for row in (first, *others):
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def _as_sql(given: dict[Any, Any]) -> tuple[str, str, list[Any]]:
    """The fields' columns, the SQL of their values, and its parameters."""
    connection = connections[DEFAULT_DB_ALIAS]
    values, params = [], []
    for field, value in given.items():
        if isinstance(value, models.Expression):
            query = Query(field.model)
            sql, own = query.get_compiler(DEFAULT_DB_ALIAS).compile(value.resolve_expression(query))
        else:
            sql, own = "%s", [field.get_db_prep_save(value, connection)]
        values.append(sql)
        params += own
    return ", ".join(f'"{field.column}"' for field in given), ", ".join(values), params


def _execute(sql: str, params: Sequence[Any]) -> list[Row]:
    with _cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall()


def _cursor() -> CursorWrapper:
    """Django's own cursors write values into the text, which can then never be prepared."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.queries_logged:  # psycopg keeps no text of a prepared statement to log
        return connection.cursor()
    connection.ensure_connection()
    with connection.wrap_database_errors:
        return connection.make_cursor(_BindingCursor(connection.connection))
