"""The level and upright lines that are drawn on a page."""

from collections.abc import Callable, Iterator
from ctypes import c_float, c_int
from dataclasses import dataclass
from itertools import islice

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from knowledge.readers.formats.pdf.geometry import Box, merged, upright

SLACK = 3  # points; what is thinner is a line, and lines that are closer are one
MAX_STROKES = 20_000  # a page with more is a drawing
_MAX_SEGMENTS = 2_000


@dataclass(frozen=True, order=True)
class Rule:
    at: float
    start: float
    end: float

    def reaches(self, position: float) -> bool:
        return self.start - SLACK <= position <= self.end + SLACK


def rules_of(page: pdfium.PdfPage) -> tuple[list[Rule], list[Rule]]:
    """The level ones from the top, and the upright ones from the left."""
    rotation = page.get_rotation()
    boxes = [Box(*upright(rotation, *stroke)) for stroke in islice(_strokes(page), MAX_STROKES)]
    if len(boxes) == MAX_STROKES:
        return [], []
    level = [Rule(box.middle, box.left, box.right) for box in boxes if box.height <= SLACK]
    plumb = [
        Rule(box.centre, box.top, box.bottom) for box in boxes if box.right - box.left <= SLACK
    ]
    return _joined(level), _joined(plumb)


def _joined(pieces: list[Rule]) -> list[Rule]:
    in_line: dict[float, list[Rule]] = {}
    at = float("-inf")
    for piece in sorted(piece for piece in pieces if piece.end - piece.start > SLACK):
        at = at if piece.at - at <= SLACK else piece.at
        in_line.setdefault(at, []).append(piece)
    return [
        Rule(at, *extent)
        for at, group in in_line.items()
        for extent in merged(((piece.start, piece.end) for piece in group), SLACK)
    ]


def _strokes(page: pdfium.PdfPage) -> Iterator[tuple[float, ...]]:
    for path, placing in _paths(page, raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject):
        raw.FPDFPageObj_GetBounds(path, *(bounds := [c_float() for _ in range(4)]))
        x0, y0, x1, y1 = (bound.value for bound in bounds)
        raw.FPDFPath_GetDrawMode(path, c_int(), is_stroked := c_int())
        if min(x1 - x0, y1 - y0) <= SLACK:
            yield placing.on_rect(x0, y0, x1, y1)
        elif is_stroked.value:
            yield from _straight_segments(path, _matrix(path).multiply(placing))


def _straight_segments(path: object, matrix: pdfium.PdfMatrix) -> Iterator[tuple[float, ...]]:
    x, y, last = c_float(), c_float(), (0.0, 0.0)
    for index in range(min(raw.FPDFPath_CountSegments(path), _MAX_SEGMENTS)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO:
            yield matrix.on_rect(*last, x.value, y.value)
        last = x.value, y.value


def _paths(
    holder: object, count: Callable[..., int], get: Callable[..., object]
) -> Iterator[tuple[object, pdfium.PdfMatrix]]:
    """Each with the matrix of the forms that it lies in."""
    unmoved = pdfium.PdfMatrix()
    for index in range(count(holder)):
        kind = raw.FPDFPageObj_GetType(item := get(holder, index))
        if kind == raw.FPDF_PAGEOBJ_PATH:
            yield item, unmoved
        elif kind == raw.FPDF_PAGEOBJ_FORM:
            matrix = _matrix(item)
            for path, inner in _paths(
                item, raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject
            ):
                yield path, inner.multiply(matrix)


def _matrix(item: object) -> pdfium.PdfMatrix:
    raw.FPDFPageObj_GetMatrix(item, matrix := raw.FS_MATRIX())
    return pdfium.PdfMatrix.from_raw(matrix)
