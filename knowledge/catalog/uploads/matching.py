"""Finds a dataset in a file: its sheet, its header, and each field's column."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from core.errors import Invalid
from knowledge.catalog.definition import Dataset
from knowledge.catalog.uploads.sheets import Sheet, folded


def places_of(header: Sequence[str], dataset: Dataset) -> dict[str, int]:
    """Each field's column. An exact heading goes before one that is spelled otherwise."""
    places: dict[str, int] = {}
    for spell in (str, folded):
        free = [(spell(heading), at) for at, heading in enumerate(header)]
        for each in dataset.fields:
            names = {spell(name) for name in (each.column, each.name) if name} - {""}
            found = (at for heading, at in free if heading in names and at not in places.values())
            if each.name not in places and (at := next(found, None)) is not None:
                places[each.name] = at
    return places


def under_its_header(sheet: Sheet, dataset: Dataset) -> Sheet:
    """The fields' names find a header that a wide title hid."""
    table = sheet.table
    if not places_of(table.header, dataset):
        for at, row in enumerate(table.rows[:20]):
            if len(places_of(row, dataset)) > len(dataset.fields) / 2:
                rows = [each + [""] * (len(row) - len(each)) for each in table.rows[at + 1 :]]
                below = replace(table, rows=rows, row_numbers=table.row_numbers[at + 1 :])
                return replace(sheet, table=replace(below, header=row))
    return sheet


def chosen_sheet(sheets: list[Sheet], dataset: Dataset, name: str) -> Sheet:
    def fit(sheet: Sheet) -> tuple[int, bool]:
        table = sheet.table
        return len(places_of(table.header, dataset)), folded(table.sheet) == folded(dataset.name)

    if name:
        found = [sheet for sheet in sheets if sheet.table.sheet == name]
    else:
        best = max(map(fit, sheets))
        found = [sheet for sheet in sheets if fit(sheet) == best]
    if len(found) != 1:
        names = quoted(sheet.table.sheet for sheet in found or sheets if sheet.table.sheet)
        raise WhichSheet(names, [sheet.table.sheet for sheet in sheets])
    return found[0]


class WhichSheet(Invalid):
    def __init__(self, names: str, sheets: list[str]) -> None:
        message = f"Say which sheet to read: {names}." if names else "The file has no sheets."
        super().__init__(message, field="sheet")
        self.names, self.sheets = names, sheets

    def __reduce__(self) -> tuple[Any, ...]:
        return WhichSheet, (self.names, self.sheets)


def quoted(names: Iterable[str]) -> str:
    listed = [f"“{name[:60]}”" for name in names]
    return ", ".join(listed[:20]) + (", …" if len(listed) > 20 else "")
