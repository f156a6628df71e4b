"""Text comes in the order that it was drawn, which keeps columns apart. Large type is a heading."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from knowledge.chunking.blocks import Heading, Place, Prose
from knowledge.readers.limits import MAX_PAGES
from knowledge.readers.source import Reading, Source, Unreadable, locked, too_large
from providers.calls import Note

HEADING_SCALE = 1.15  # of the commonest type size
MAX_HEADING_CHARS = 150
MAX_STAMP_CHARS = 80  # a scanner may add a date, a page number or its own name as text
MIN_SCAN_COVER = 0.5
MIN_OUTLINE_PATHS = 100  # letters that were turned into drawings

_BROKEN_WORD = re.compile(r"(\w{0,40})[\x02\ufffe](\w{0,40})")  # as PDFium marks it
_COMPOUND = re.compile(r"\b(?=(\w+-\w+))")
_GLYPH_FORMS = re.compile("[\u2e80-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]+")  # such as ligatures
_UNSPACED = "[\u3001-\u30ff\u4e00-\u9fff\uff0c]"
_WRAP_INSIDE_WORD = re.compile(f"(?<={_UNSPACED}{{8}})\n(?={_UNSPACED})")


@dataclass(slots=True)
class _Line:
    text: str
    size: float


def read(source: Source) -> Reading:
    pages, scanned = [], []
    with closing(_open(source)) as document:
        if len(document) > MAX_PAGES:
            raise too_large(f"The PDF has more than {MAX_PAGES:,} pages")
        document.init_forms()
        for number in range(1, len(document) + 1):
            with closing(_page(document, number - 1)) as page:
                pages.append(lines := list(_lines(page)))
                if _is_scan(page, sum(len(line.text) for line in lines)):
                    scanned.append(number)
    if scanned and _holds_only_stamps(pages, scanned):
        raise Unreadable(
            "The PDF is a scan: its pages are pictures, with no text. "
            "Run OCR on it, and upload the result.",
            code="needs_ocr",
        )
    if scanned:
        yield _scan_warning(scanned)
    _rejoin_words(pages)
    levels = _heading_levels(pages)
    for number, lines in enumerate(pages, 1):
        yield Place(page=number)
        yield from _blocks(lines, levels)


def _open(source: Source) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(source.data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise locked() from None
        raise


def _page(document: pdfium.PdfDocument, index: int) -> pdfium.PdfPage:
    if document.formenv:  # what was typed into a form is no text of the page until then
        with closing(document[index]) as page:
            raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
    return document[index]


def _lines(page: pdfium.PdfPage) -> Iterator[_Line]:
    characters = page.get_textpage()
    offset = 0  # PDFium counts in UTF-16
    for line in characters.get_text_range(errors="replace").split("\n"):
        if text := line.strip():
            first = offset + len(line) - len(line.lstrip())
            last = first + _utf16_length(text) - 1
            # The smaller, so that a large initial makes no heading.
            yield _Line(_plain(text), min(_size(characters, first), _size(characters, last)))
        offset += _utf16_length(line) + 1


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _size(characters: pdfium.PdfTextPage, offset: int) -> float:
    index = raw.FPDFText_GetCharIndexFromTextIndex(characters, offset)
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(characters, index, matrix)
    return round(raw.FPDFText_GetFontSize(characters, index) * math.hypot(matrix.c, matrix.d), 1)


def _plain(text: str) -> str:
    return _GLYPH_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)


def _rejoin_words(pages: list[list[_Line]]) -> None:
    """A hyphen at a line's end stays in a part number, or a word that has it elsewhere too."""
    lines = [line for page in pages for line in page]
    compounds = {word.lower() for line in lines for word in _COMPOUND.findall(line.text)}

    def rejoined(broken: re.Match[str]) -> str:
        before, after = broken.groups()
        hyphenated = f"{before}-{after}"
        is_word = before[-1:].islower() and after[:1].islower()
        return before + after if is_word and hyphenated.lower() not in compounds else hyphenated

    for line in lines:
        if "\x02" in line.text or "\ufffe" in line.text:
            line.text = _BROKEN_WORD.sub(rejoined, line.text)


def _is_scan(page: pdfium.PdfPage, characters: int) -> bool:
    if characters > MAX_STAMP_CHARS:
        return False
    pictures = [image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    if not characters:
        paths = sum(1 for _ in page.get_objects([raw.FPDF_PAGEOBJ_PATH]))
        return bool(pictures) or paths >= MIN_OUTLINE_PATHS
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in pictures)
    return covered >= MIN_SCAN_COVER * math.prod(page.get_size())


def _holds_only_stamps(pages: list[list[_Line]], scanned: list[int]) -> bool:
    """Slides with pictures behind them hold few words too, but other ones on each page."""
    pages_with_text = {number for number, lines in enumerate(pages, 1) if lines}
    if not pages_with_text <= set(scanned):
        return False
    wordings = {re.sub(r"\d+", "", "".join(line.text for line in lines)) for lines in pages}
    return len(wordings - {""}) <= 1


def _scan_warning(numbers: list[int]) -> Note:
    runs = [
        [number for _, number in run]
        for _, run in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])
    ]
    named = ", ".join(
        f"{run[0]} to {run[-1]}" if len(run) > 3 else ", ".join(map(str, run)) for run in runs
    )
    subject = f"Page {named} is a scan" if len(numbers) == 1 else f"Pages {named} are scans"
    return Note(
        "scanned_pages",
        f"{subject}, and words in a picture are not read. Run OCR on the PDF to include them.",
    )


def _heading_levels(pages: list[list[_Line]]) -> dict[float, int]:
    characters: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            characters[line.size] += len(line.text)
    body = max(characters, key=characters.__getitem__, default=0)
    large = sorted((size for size in characters if size > body * HEADING_SCALE), reverse=True)
    return {size: level for level, size in enumerate(large, 1)}


def _blocks(lines: list[_Line], levels: dict[float, int]) -> Iterator[Heading | Prose]:
    for level, run in groupby(lines, key=lambda line: levels.get(line.size)):
        text = _WRAP_INSIDE_WORD.sub("", "\n".join(line.text for line in run))
        is_title = len(text) <= MAX_HEADING_CHARS and re.search(r"[^\W\d]{2}", text)
        yield Heading(level, text) if level and is_title and text[-1] not in ".," else Prose(text)
