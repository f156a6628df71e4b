"""A PDF page's lines, spelt as a person would type them."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from knowledge.readers.formats.pdf.geometry import Word, upright

MAX_LONE_LETTERS = 2  # lines of one character; a page with more is read again

_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?|\S")
_BROKEN_WORD = re.compile(r"(\w{0,40})[\x02\ufffe](\w{0,40})")  # as PDFium marks it
_COMPOUND = re.compile(r"\b(?=(\w+-\w+))")
_GLYPH_FORMS = re.compile("[\u2e80-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]+")  # such as ligatures
_RIGHT_TO_LEFT_WORD = re.compile(
    "[\u05b0-\u05f2\u0620-\u065f\u066e-\u06d3\ufb1d-\ufdff\ufe70-\ufefc]{2,}"
)


@dataclass(slots=True)
class Line:
    text: str
    size: float


PlacedLine = tuple[Line, list[Word]]


def lines_of(page: pdfium.PdfPage) -> list[PlacedLine]:
    """PDFium may take a page with wide gaps for vertical writing, and break it at each letter.

    It judges by what lies within the page's edges, so a page cropped to a dot reads across.
    """
    lines = list(_lines(page))
    if sum(len(line.text) == 1 for line, _ in lines) <= MAX_LONE_LETTERS:
        return lines
    left, bottom, right, top = page.get_bbox()
    page.set_cropbox(left, bottom, left + 1, bottom + 1)
    across = list(_lines(page))
    page.set_cropbox(left, bottom, right, top)
    return min(lines, across, key=len)


def _lines(page: pdfium.PdfPage) -> Iterator[PlacedLine]:
    characters, rotation = page.get_textpage(), page.get_rotation()
    offset = 0  # PDFium counts in UTF-16
    for line in characters.get_text_range(errors="replace").split("\n"):
        if text := line.strip():
            first = offset + len(line) - len(line.lstrip())
            last = first + _utf16_length(text) - 1
            text = _in_reading_order(text, characters, first)
            # The smaller, so that a large initial makes no heading.
            size = min(_size(characters, first), _size(characters, last))
            yield Line(_plain(text), size), list(_words(text, characters, first, rotation))
        offset += _utf16_length(line) + 1


def text_of(words: list[Word]) -> str:
    text = " ".join(word.text for word in words)
    return _plain(text.replace("\x02 ", "\x02").replace("\ufffe ", "\ufffe"))


def _plain(text: str) -> str:
    return _GLYPH_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)


def _words(text: str, characters: pdfium.PdfTextPage, offset: int, rotation: int) -> Iterator[Word]:
    handle, a, z = characters.raw, raw.FS_RECTF(), raw.FS_RECTF()
    length = _utf16_length(text)
    start = _index(characters, offset)
    # Most lines have one character for each letter, which saves asking.
    is_even = length == len(text) and _index(characters, offset + length - 1) == start + length - 1
    for word in _WORD.finditer(text):
        if is_even:
            first, last = start + word.start(), start + word.end() - 1
        else:
            at = offset + _utf16_length(text[: word.start()])
            first, last = (
                _index(characters, at),
                _index(characters, at + _utf16_length(word[0]) - 1),
            )
        raw.FPDFText_GetLooseCharBox(handle, first, a)
        raw.FPDFText_GetLooseCharBox(handle, last, z)
        # A word may run leftwards or downwards.
        is_forwards = a.left <= z.left if rotation % 180 == 0 else a.bottom <= z.bottom
        low, high = (a, z) if is_forwards else (z, a)
        yield Word(*upright(rotation, low.left, low.bottom, high.right, high.top), word[0])


def rejoin_words(lines: list[Line]) -> None:
    """A hyphen at a line's end stays in a part number, or a word that has it elsewhere too."""
    compounds = {word.lower() for line in lines for word in _COMPOUND.findall(line.text)}

    def rejoined(broken: re.Match[str]) -> str:
        before, after = broken.groups()
        hyphenated = f"{before}-{after}"
        is_word = before[-1:].islower() and after[:1].islower()
        return before + after if is_word and hyphenated.lower() not in compounds else hyphenated

    for line in lines:
        if "\x02" in line.text or "\ufffe" in line.text:
            line.text = _BROKEN_WORD.sub(rejoined, line.text)


def _in_reading_order(text: str, characters: pdfium.PdfTextPage, offset: int) -> str:
    """PDFium spells an Arabic word backwards if its glyphs carry their own text, as Chrome's do."""

    def righted(word: re.Match[str]) -> str:
        start = offset + _utf16_length(text[: word.start()])
        first, last = (_index(characters, start + step) for step in (0, len(word[0]) - 1))
        if min(first, last) < 0 or _matrix(characters, first).a <= 0:
            return word[0]
        _, _, first_ends, _ = characters.get_charbox(first)
        last_starts, _, last_ends, _ = characters.get_charbox(last)
        return word[0][::-1] if first_ends < (last_starts + last_ends) / 2 else word[0]

    return _RIGHT_TO_LEFT_WORD.sub(righted, text)


def _size(characters: pdfium.PdfTextPage, offset: int) -> float:
    index = _index(characters, offset)
    matrix = _matrix(characters, index)
    return round(raw.FPDFText_GetFontSize(characters, index) * math.hypot(matrix.c, matrix.d), 1)


def _index(characters: pdfium.PdfTextPage, offset: int) -> int:
    return raw.FPDFText_GetCharIndexFromTextIndex(characters, offset)


def _matrix(characters: pdfium.PdfTextPage, index: int) -> raw.FS_MATRIX:
    raw.FPDFText_GetMatrix(characters, index, matrix := raw.FS_MATRIX())
    return matrix


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
