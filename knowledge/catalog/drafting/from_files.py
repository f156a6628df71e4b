"""A dataset for each sheet of a file. It runs in the readers' child process."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from core import progress
from knowledge.catalog.definition import Catalog, Dataset, Field, Kind
from knowledge.catalog.definition.catalog import MAX_FIELDS
from knowledge.catalog.definition.fields import MAX_PLACES, nfc
from knowledge.catalog.definition.values import places_in
from knowledge.catalog.drafting.names import is_an_id, name_for, names_rows_of, with_named_edges
from knowledge.catalog.uploads import dates, numbers
from knowledge.catalog.uploads.cells import NOTHING, TRUTHS
from knowledge.catalog.uploads.sheets import Sheet, folded, sheets_of
from knowledge.readers.source import Source, Unreadable

# A column keeps its kind in spite of a few bad values, which the preview then points at.
ENOUGH = 0.9
JUDGED = 20_000
MAX_CHOICES = 12

_CODE = re.compile(r"0\d|\+\d|\d{16,}\Z")  # a postcode, a telephone or a card number
_CURRENCIES = {code for codes in numbers.SIGNS.values() for code in codes.split()} | {"CHF"}


def draft_datasets(file: Source, catalog: Catalog) -> dict[str, Dataset]:
    """By the sheet's name. None of them is named like a dataset of `catalog`."""
    drafts: dict[str, Dataset] = {}
    sheets = [sheet for sheet in sheets_of(file) if sheet.table.rows]
    if not sheets:
        raise Unreadable("The file has no rows below its header.", code="empty")
    for sheet in sheets:
        title = sheet.table.sheet if len(sheets) > 1 else PurePosixPath(file.name).stem
        taken = [each.name for each in (*catalog.datasets, *drafts.values())]
        drafts[sheet.table.sheet] = _dataset(sheet, name_for(title, taken, "dataset"))
    everything = [*catalog.datasets, *drafts.values()]
    return {sheet: with_named_edges(draft, everything) for sheet, draft in drafts.items()}


def _dataset(sheet: Sheet, name: str) -> Dataset:
    if len(sheet.table.header) > MAX_FIELDS:
        raise Unreadable(f"A dataset may have {MAX_FIELDS} columns.", code="too_large")
    fields: list[Field] = []
    key = None
    for at, heading in enumerate(progress.each(sheet.table.header, "Looking at columns")):
        if not heading:
            continue
        own, cells = name_for(heading, [f.name for f in fields], "column"), sheet.column(at)
        typed = _typed(heading, cells, sheet.is_typed)
        if own == "id" or names_rows_of(own, name):
            if all(cells) and len(set(cells)) == len(cells):
                key = own if own == "id" else key or own
            elif own == "id":
                typed = {"kind": Kind.TEXT}  # or it would be taken for the key
        column = None if folded(heading) == folded(own) else heading[:200]
        # A model is not shown `column`, and a name keeps neither 名前 nor a unit's sign.
        fields.append(Field(name=own, column=column, description=column or "", **typed))
    return Dataset(name=name, key=None if key == "id" else key, fields=tuple(fields))


def _typed(heading: str, cells: list[str], is_typed: bool) -> dict[str, Any]:
    if is_an_id(heading):
        return {"kind": Kind.ID}
    filled = [cell for cell in cells if cell.lower() not in NOTHING]
    judged = filled[:: len(filled) // JUDGED + 1]
    if not judged:
        return {"kind": Kind.TEXT}
    words = {cell.lower() for cell in judged}
    if words <= TRUTHS.keys() and any(len(word) > 1 or word == "y" for word in words):
        return {"kind": Kind.BOOLEAN}
    return _numeric(heading, judged, is_typed) or _dated(judged) or _worded(cells)


def _numeric(heading: str, cells: list[str], is_typed: bool) -> dict[str, Any] | None:
    mark = numbers.mark_shown_by(cells) or "."
    found = _most(cells, lambda cell: numbers.number_in(cell, mark))
    if not found or any(map(_CODE.match, cells)):
        return None
    places = max(map(places_in, map(numbers.without_float_noise, found) if is_typed else found))
    written = Counter(filter(None, map(numbers.currency_in, cells)))
    codes = written.most_common(1)[0][0] if written else numbers.currency_in(heading) or "-"
    if (currency := codes.split()[0]) in _CURRENCIES:
        money = Field(name="amount", kind=Kind.MONEY, currency=currency)
        finer = min(places, MAX_PLACES) if places > money.scale else None
        return {"kind": Kind.MONEY, "currency": currency, "places": finer}
    if written:
        return None  # a code such as SKU123
    if places or any(mark in cell for cell in cells):
        return {"kind": Kind.DECIMAL, "places": min(max(places, 2), MAX_PLACES)}
    return {"kind": Kind.INTEGER}


def _dated(cells: list[str]) -> dict[str, Any] | None:
    order = dates.order_shown_by(cells) or dates.DAY_FIRST
    if not _most(cells[:50], lambda cell: dates.moment_in(cell, order)):
        return None
    return {"kind": Kind.TIMESTAMP if any(":" in cell for cell in cells) else Kind.DATE}


def _worded(cells: list[str]) -> dict[str, Any]:
    values = sorted({nfc(cell) for cell in set(cells) if cell})
    repeats = len(cells) >= max(20, 5 * len(values))
    if repeats and 1 < len(values) <= MAX_CHOICES and max(map(len, values)) <= 40:
        return {"kind": Kind.ENUM, "values": tuple(values)}
    return {"kind": Kind.TEXT}


def _most(cells: list[str], read: Callable[[str], Any]) -> list[Any]:
    """The values, if enough of the cells have one."""
    found = [value for cell in cells if (value := read(cell)) is not None]
    return found if len(found) >= ENOUGH * len(cells) else []
