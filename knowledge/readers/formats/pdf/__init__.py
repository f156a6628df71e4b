"""Text comes in the order that it was drawn, which keeps columns apart. Large type is a heading."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from knowledge.chunking.blocks import Grid, Heading, Place, Prose
from knowledge.readers.formats.pdf.lines import Line, lines_of, rejoin_words
from knowledge.readers.formats.pdf.tables import (
    Content,
    Table,
    carry_headers,
    lines_in,
    with_tables,
)
from knowledge.readers.limits import MAX_PAGES
from knowledge.readers.source import Reading, Source, Unreadable, locked, too_large
from providers.calls import Note

HEADING_SCALE = 1.15  # of the commonest type size
MAX_HEADING_CHARS = 150
MAX_STAMP_CHARS = 80  # a scanner may add a date, a page number or its own name as text
MIN_SCAN_COVER = 0.5
MIN_OUTLINE_PATHS = 100  # letters that were turned into drawings

_UNSPACED = "[\u3001-\u30ff\u4e00-\u9fff\uff0c]"
_WRAP_INSIDE_WORD = re.compile(f"(?<={_UNSPACED}{{8}})\n(?={_UNSPACED})")
_UNSPACED_GAP = re.compile(f"(?<={_UNSPACED}{{4}}) (?={_UNSPACED})")  # a cell wraps sooner


def read(source: Source) -> Reading:
    pages, contents, scanned = [], [], []
    with closing(_open(source)) as document:
        if len(document) > MAX_PAGES:
            raise too_large(f"The PDF has more than {MAX_PAGES:,} pages")
        document.init_forms()
        for number in range(1, len(document) + 1):
            with closing(_page(document, number - 1)) as page:
                placed = lines_of(page)
                pages.append(lines := [line for line, _ in placed])
                contents.append(with_tables(page, placed))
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
    rejoin_words([line for content in contents for line in lines_in(content)])
    carry_headers(contents)
    levels = _heading_levels(pages)
    for number, content in enumerate(contents, 1):
        yield Place(page=number)
        yield from _blocks(content, levels)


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


def _is_scan(page: pdfium.PdfPage, characters: int) -> bool:
    if characters > MAX_STAMP_CHARS:
        return False
    pictures = [image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    if not characters:
        paths = sum(1 for _ in page.get_objects([raw.FPDF_PAGEOBJ_PATH]))
        return bool(pictures) or paths >= MIN_OUTLINE_PATHS
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in pictures)
    return covered >= MIN_SCAN_COVER * math.prod(page.get_size())


def _holds_only_stamps(pages: list[list[Line]], scanned: list[int]) -> bool:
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


def _heading_levels(pages: list[list[Line]]) -> dict[float, int]:
    characters: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            characters[line.size] += len(line.text)
    body = max(characters, key=characters.__getitem__, default=0)
    large = sorted((size for size in characters if size > body * HEADING_SCALE), reverse=True)
    return {size: level for level, size in enumerate(large, 1)}


def _blocks(content: Content, levels: dict[float, int]) -> Iterator[Heading | Prose | Grid]:
    lines: list[Line] = []
    for item in content:
        if isinstance(item, Table):
            yield from _text_blocks(lines, levels)
            yield Grid([[_UNSPACED_GAP.sub("", cell.text) for cell in row] for row in item.rows])
            lines = []
        else:
            lines.append(item)
    yield from _text_blocks(lines, levels)


def _text_blocks(lines: list[Line], levels: dict[float, int]) -> Iterator[Heading | Prose]:
    for level, run in groupby(lines, key=lambda line: levels.get(line.size)):
        text = _WRAP_INSIDE_WORD.sub("", "\n".join(line.text for line in run))
        is_title = len(text) <= MAX_HEADING_CHARS and re.search(r"[^\W\d]{2}", text)
        yield Heading(level, text) if level and is_title and text[-1] not in ".," else Prose(text)
