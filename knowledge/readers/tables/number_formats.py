"""The number format of each cell of an .xlsx file, which calamine does not pass on."""

import posixpath
from collections.abc import Iterator
from functools import cache
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from lxml import etree

# ECMA-376, 18.8.30. The short date (14, 22) is left out, since it follows the viewer's region.
_BUILT_IN = {
    **{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00"},
    **{12: "# ?/?", 13: "# ??/??", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy"},
    **{18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss"},
    **{37: "#,##0;(#,##0)", 38: "#,##0;(#,##0)", 39: "#,##0.00;(#,##0.00)"},
    **{40: "#,##0.00;(#,##0.00)", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0", 48: "##0.0E+0"},
}
_WORKBOOK = "xl/workbook.xml"
_LINKS = "xl/_rels/workbook.xml.rels"
_STYLES = "xl/styles.xml"


class NumberFormats:
    """A workbook of another kind has none."""

    def __init__(self, data: bytes) -> None:
        self._by_style: dict[str, str] = {}
        self._parts: dict[str, str] = {}
        if data.startswith(b"PK"):
            self._archive = ZipFile(BytesIO(data))
            if {_WORKBOOK, _LINKS, _STYLES} <= set(self._archive.namelist()):
                self._by_style, self._parts = self._codes(), self._sheet_parts()

    def of_sheet(self, name: str) -> dict[int, dict[int, str]]:
        """Codes by row, counted from 1, and by column, counted from 0."""
        if not self._by_style or self._parts.get(name) not in self._archive.namelist():
            return {}
        codes: dict[int, dict[int, str]] = {}
        number = 0
        part = self._archive.open(self._parts[name])
        for _, row in etree.iterparse(part, tag="{*}row", resolve_entities=False, recover=True):
            number = int(row.get("r") or number + 1)
            if found := dict(self._of_row(row)):
                codes[number] = found
            row.clear()
        return codes

    def _of_row(self, row: Any) -> Iterator[tuple[int, str]]:
        column = -1
        for cell in row:
            address = cell.get("r")
            column = _column(address.rstrip("0123456789")) if address else column + 1
            if len(cell) and (code := self._by_style.get(cell.get("s", "0"))):
                yield column, code

    def _codes(self) -> dict[str, str]:
        styles = self._xml(_STYLES)
        custom = styles.iterfind("{*}numFmts/{*}numFmt")
        codes = _BUILT_IN | {int(own.get("numFmtId")): own.get("formatCode") for own in custom}
        return {
            str(style): code
            for style, element in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
            if (code := codes.get(int(element.get("numFmtId", 0))))
            and code.lower() not in ("general", "@")
        }

    def _sheet_parts(self) -> dict[str, str]:
        targets = {link.get("Id"): link.get("Target", "") for link in self._xml(_LINKS)}
        return {
            sheet.get("name"): posixpath.join("/xl", targets.get(value, "")).lstrip("/")
            for sheet in self._xml(_WORKBOOK).iterfind("{*}sheets/{*}sheet")
            for key, value in sheet.items()
            if key.endswith("}id")
        }

    def _xml(self, part: str) -> Any:
        parser = etree.XMLParser(resolve_entities=False, recover=True)
        return etree.fromstring(self._archive.read(part), parser)


@cache
def _column(letters: str) -> int:
    return sum(26**place * (ord(letter) - 64) for place, letter in enumerate(letters[::-1])) - 1
