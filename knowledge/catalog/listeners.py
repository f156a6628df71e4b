"""Tells the parts that build on a source when it changes, inside the same transaction."""

from collections.abc import Callable

from knowledge.catalog.definition import Dataset, SourceSpec

CatalogListener = Callable[[SourceSpec, SourceSpec], None]
RowsListener = Callable[[SourceSpec, Dataset], None]

_CATALOG_LISTENERS: list[CatalogListener] = []
_ROWS_LISTENERS: list[RowsListener] = []


def on_catalog_saved(listener: CatalogListener) -> CatalogListener:
    """It gets the source before and after, once the tables follow. Raising refuses the change."""
    _CATALOG_LISTENERS.append(listener)
    return listener


def on_rows_uploaded(listener: RowsListener) -> RowsListener:
    _ROWS_LISTENERS.append(listener)
    return listener


def catalog_saved(before: SourceSpec, after: SourceSpec) -> None:
    for listener in _CATALOG_LISTENERS:
        listener(before, after)


def rows_uploaded(source: SourceSpec, dataset: Dataset) -> None:
    for listener in _ROWS_LISTENERS:
        listener(source, dataset)
