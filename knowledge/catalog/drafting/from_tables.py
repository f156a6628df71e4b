"""A dataset for each chosen table of an outside database."""

from collections.abc import Sequence
from typing import Any

from core.errors import Invalid
from knowledge.catalog.definition import Catalog, Dataset, Edge, Field, Kind
from knowledge.catalog.definition.catalog import MAX_FIELDS
from knowledge.catalog.definition.fields import MAX_ENUM_VALUES, MAX_PLACES
from knowledge.catalog.drafting.names import edge_from, is_an_id, name_for, with_named_edges
from knowledge.catalog.storage.inspecting import OutsideColumn, OutsideTable


def key_column(table: OutsideTable) -> OutsideColumn | None:
    """A view has no primary key, so there a column called `id` is trusted to be one."""
    keys = [column for column in table.columns if column.is_key]
    return next(iter(keys or [c for c in table.columns if c.name.lower() == "id"]), None)


def draft_datasets(tables: Sequence[OutsideTable], catalog: Catalog) -> list[Dataset]:
    drafts: list[Dataset] = []
    for table in tables:
        taken = [each.name for each in (*catalog.datasets, *drafts)]
        drafts.append(_dataset(table, name_for(table.name, taken, "table")))
    everything = [*catalog.datasets, *drafts]
    return [
        with_named_edges(_with_foreign_keys(draft, table, everything), everything)
        for draft, table in zip(drafts, tables, strict=True)
    ]


def _dataset(table: OutsideTable, name: str) -> Dataset:
    if not (key := key_column(table)):
        raise Invalid(
            f"{table.label} has no primary key of one column, and no column called id. "
            "Make a view of it that has one.",
            field="tables",
        )
    if len(table.columns) > MAX_FIELDS:
        raise Invalid(f"{table.label} has more than {MAX_FIELDS} columns.", field="tables")
    fields: list[Field] = []
    for column in table.columns:
        own = name_for(column.name, [field.name for field in fields], "column")
        typed = {"kind": Kind.ID} if column is key else _typed(column)
        mapped = None if own == column.name else column.name
        fields.append(Field(name=own, column=mapped, description=column.comment[:2000], **typed))
    key_name = fields[table.columns.index(key)].name
    return Dataset(
        name=name,
        description=table.comment[:2000],
        key=None if key_name == "id" else key_name,
        fields=tuple(fields),
        table=table.name,
        table_schema=table.schema,
    )


def _typed(column: OutsideColumn) -> dict[str, Any]:
    if column.refers_to or is_an_id(column.name):
        return {"kind": Kind.ID}
    if 0 < len(column.labels) <= MAX_ENUM_VALUES and all(column.labels):
        return {"kind": Kind.ENUM, "values": tuple(column.labels)}
    kind = column.kinds[0]
    has_places = kind is Kind.DECIMAL and column.places in range(MAX_PLACES + 1)
    return {"kind": kind, "places": column.places if has_places else None}


def _with_foreign_keys(draft: Dataset, table: OutsideTable, datasets: list[Dataset]) -> Dataset:
    edges: list[Edge] = []
    for field, column in zip(draft.fields, table.columns, strict=True):
        targets = (each for each in datasets if [each.table_schema, each.table] == column.refers_to)
        if target := next(targets, None):
            edges.append(edge_from(draft, field, target, edges))
    return draft.model_copy(update={"edges": tuple(edges)})
