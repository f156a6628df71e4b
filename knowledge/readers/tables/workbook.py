from collections.abc import Iterator
from datetime import datetime, time, timedelta
from io import BytesIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
)

from knowledge.readers.source import Source, Unreadable, locked
from knowledge.readers.tables.table import NumberedRow


def sheets(source: Source) -> Iterator[tuple[str, Iterator[NumberedRow]]]:
    try:
        workbook = CalamineWorkbook.from_filelike(BytesIO(source.data))
    except PasswordError:
        raise locked() from None
    for sheet in workbook.sheets_metadata:
        if sheet.typ == SheetTypeEnum.WorkSheet:
            cells = _cells(workbook, sheet.name)
            if cells.start is not None:
                yield sheet.name, enumerate(([*map(_as_text, row)] for row in cells.iter_rows()), 1)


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


def _as_text(value: object) -> str:
    match value:
        case bool():
            return "TRUE" if value else "FALSE"
        case float() if value.is_integer() and abs(value) < 1e18:
            return str(int(value))
        case float():
            return f"{value:.15g}"  # as many digits as Excel shows
        case datetime() if value.time() == time.min:
            return value.date().isoformat()
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
