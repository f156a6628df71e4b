"""Cheap statements, for those that every turn makes. Anything else should use the ORM as it is.

Building a query costs the ORM several times what running it does. Only SQL is kept here, never
a row. PostgreSQL keeps the plans too, where the connection has a `prepare_threshold`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.expressions import DatabaseDefault
from django.db.models.query import get_related_populators
from django.db.models.sql import Query
from psycopg import RawCursor

from core.indexed import AnyOfIds

Row = Sequence[Any]
Sql = tuple[str, Sequence[Any]]  # with its parameters


def fetch(sql: str, params: Sequence[Any]) -> list[Any]:
    """Django's own cursors write values into the text, which can then never be prepared."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.queries_logged:  # psycopg keeps no text of a prepared statement to log
        cursor = connection.cursor()
    else:
        connection.ensure_connection()
        with connection.wrap_database_errors:
            raw: Any = RawCursor(connection.connection)
            cursor = connection.make_cursor(raw)
        sql = _numbered(sql, len(params))
    with cursor:
        cursor.execute(sql, params)
        return cursor.fetchall()


class Slot(models.Expression):
    """Stands in a CompiledQuery for a value that is given each time, and sent as it is."""

    def __init__(self, name: str) -> None:
        super().__init__(output_field=models.Field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


def any_of(column: str, slot: str) -> models.Func:
    """A filter for a CompiledQuery whose `slot` is given a list of ids."""
    return AnyOfIds(column, Slot(slot))


class CompiledQuery:
    """A queryset that is turned into SQL once, and asks the database every time.

    `alongside` is a write, which is made in the same statement.
    """

    def __init__(
        self,
        queryset: models.QuerySet[Any, Any],
        alongside: Sql | None = None,
    ) -> None:
        self._query, self._alongside = queryset.query, alongside

    def first(self, **values: Any) -> Row | None:
        return next(self.rows(**values), None)

    def rows(self, **values: Any) -> Iterator[Row]:
        """For a `values_list`."""
        try:
            compiler, sql, params, converters = self._compiled
        except EmptyResultSet:  # the ORM sees that nothing can match
            return iter(())
        rows = fetch(sql, [values[p.name] if isinstance(p, Slot) else p for p in params])
        return compiler.apply_converters(rows, converters)

    def instances(self, **values: Any) -> list[Any]:
        """For a queryset of models, with its annotations and what it has `select_related`."""
        return [self._instance(row) for row in self.rows(**values)]

    def _instance(self, row: Row) -> models.Model:
        model, columns, populators, annotations = self._layout
        instance = model.from_db(DEFAULT_DB_ALIAS, columns, [row[at] for at in columns.values()])
        for populator in populators:
            populator.populate(row, instance)
        vars(instance).update({name: row[at] for name, at in annotations.items()})
        return instance

    @cached_property
    def _layout(self) -> tuple[Any, dict[str, int], list[Any], dict[str, int]]:
        """Where in a row each part is, as Django's ModelIterable finds it."""
        compiler = self._compiled[0]
        info, selected = compiler.klass_info, compiler.select
        columns = {selected[at][0].target.attname: at for at in info["select_fields"]}
        populators = get_related_populators(info, selected, DEFAULT_DB_ALIAS)  # type: ignore[call-arg]
        return info["model"], columns, populators, compiler.annotation_col_map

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
    """A change of one row, for `write_together`. No `save` is called, and no signal sent."""

    head: str  # up to where a FROM may go
    params: Sequence[Any]
    tail: str = ""

    def only_if(self, condition: str, params: Sequence[Any]) -> "Write":
        """For an insert."""
        return Write(self.head, [*self.params, *params], f"WHERE {condition} {self.tail}")


def inserting(row: models.Model, *, on_conflict: str = "") -> Write:
    given = [
        (field, value)
        for field in row._meta.concrete_fields
        if not isinstance(value := field.pre_save(row, add=True), DatabaseDefault)
        and not (field.primary_key and value is None)
    ]
    columns, values, params = _as_sql(given)
    head = f'INSERT INTO "{row._meta.db_table}" ({columns}) SELECT {values}'
    return Write(head, params, on_conflict and f"ON CONFLICT {on_conflict}")


def updating(model: type[models.Model], where: dict[str, Any], changes: dict[str, Any]) -> Write:
    field = model._meta.get_field
    columns, values, params = _as_sql([(field(name), new) for name, new in changes.items()])
    keys, wanted, key_params = _as_sql([(field(name), old) for name, old in where.items()])
    head = f'UPDATE "{model._meta.db_table}" SET ({columns}) = ROW({values})'
    return Write(head, [*params, *key_params], f"WHERE ({keys}) = ({wanted})")


def deleting(model: type[models.Model], id: Any) -> Write:
    """Never the first of a `write_together`."""
    return Write(f'DELETE FROM "{model._meta.db_table}" WHERE id IN (SELECT %s', [id], ")")


def write_together(first: Write, *others: Write, giving: Sql = ("id", ())) -> Any:
    """One statement, and so all or nothing even outside a transaction.

    Gives the id of the row that `first` wrote, or the value of another expression. If it wrote
    none, the others write nothing either, and it gives None. Only `first` may be an update.
    """
    parts = [f"first AS ({first.head} {first.tail} RETURNING id)"]
    parts += [f"then_{n} AS ({w.head} FROM first {w.tail})" for n, w in enumerate(others)]
    params = [param for write in (first, *others) for param in write.params]
    rows = fetch(f"WITH {', '.join(parts)} SELECT {giving[0]} FROM first", [*params, *giving[1]])
    return rows[0][0] if rows else None


def insert_together(first: models.Model, *others: models.Model) -> None:
    """They may refer to each other. All but `first` must bring their own ids."""
    first.pk = write_together(*map(inserting, (first, *others)))
    for row in (first, *others):
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def _as_sql(given: Sequence[tuple[Any, Any]]) -> tuple[str, str, list[Any]]:
    """The fields' columns, the SQL of their values, and its parameters."""
    connection = connections[DEFAULT_DB_ALIAS]
    values: list[str] = []
    params: list[Any] = []
    own: Sequence[Any]
    for field, value in given:
        if value is None:
            sql, own = "%s", [None]
        elif isinstance(value, models.Expression):
            sql, own = _expressed(field, value)
        else:
            sql, own = "%s", [field.get_db_prep_save(value, connection)]
        values.append(sql)
        params += own
    return ", ".join([f'"{field.column}"' for field, _ in given]), ", ".join(values), params


@lru_cache(maxsize=64)
def _expressed(field: Any, value: models.Expression) -> Sql:
    """Give it a constant: a new expression is slow to hash."""
    query = Query(field.model)
    return query.get_compiler(DEFAULT_DB_ALIAS).compile(value.resolve_expression(query))


@lru_cache(maxsize=512)
def _numbered(sql: str, count: int) -> str:
    """psycopg would do this anew each time, for a statement that is long or has many values."""
    return sql % tuple(f"${number}" for number in range(1, count + 1))
