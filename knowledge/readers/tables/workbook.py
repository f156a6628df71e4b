from collections.abc import Iterator
from io import BytesIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
)

from knowledge.readers.source import Source, Unreadable, locked
from knowledge.readers.tables.cells import exact, shown
from knowledge.readers.tables.number_formats import NumberFormats
from knowledge.readers.tables.table import NumberedRow


def sheets(source: Source, as_shown: bool) -> Iterator[tuple[str, Iterator[NumberedRow]]]:
    try:
        workbook = CalamineWorkbook.from_filelike(BytesIO(source.data))
    except PasswordError:
        raise locked() from None
    formats = NumberFormats(source.data) if as_shown else None
    for sheet in workbook.sheets_metadata:
        if sheet.typ == SheetTypeEnum.WorkSheet:
            cells = _cells(workbook, sheet.name)
            if cells.start is not None:
                rows = _shown_rows(cells, formats) if formats else _exact_rows(cells)
                yield sheet.name, rows


def _exact_rows(cells: CalamineSheet) -> Iterator[NumberedRow]:
    return enumerate(([*map(exact, row)] for row in cells.iter_rows()), 1)


def _shown_rows(cells: CalamineSheet, formats: NumberFormats) -> Iterator[NumberedRow]:
    codes_by_row = formats.of_sheet(cells.name)
    _, last_column = cells.end or (0, 0)
    for number, row in enumerate(cells.iter_rows(), 1):
        codes = codes_by_row.pop(number, {})
        placed = enumerate(row, last_column + 1 - len(row))  # empty columns on the left are cut
        yield number, [shown(value, codes.get(column)) for column, value in placed]


def _cells(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name)
    except CalamineError as error:
        if "Cell limit" not in str(error):
            raise
        raise Unreadable(
            f"The sheet {name} spans too many cells. "
            "Delete any stray cell far below or beside the table, or split the sheet.",
            code="too_large",
        ) from None
