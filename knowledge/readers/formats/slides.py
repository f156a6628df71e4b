from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import Any

from pptx.oxml import parse_xml
from pptx.oxml.ns import qn
from pptx.package import Package
from pptx.shapes.group import GroupShape

from knowledge.chunking.blocks import Block, Heading, Place, Prose
from knowledge.readers.formats.spans import SpannedRow, table_blocks
from knowledge.readers.limits import MAX_PAGES
from knowledge.readers.source import Reading, Source, too_large

_COMPATIBILITY = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"


def read(source: Source) -> Reading:
    # `pptx.Presentation` would refuse a slide show or a template.
    slides = Package.open(BytesIO(source.data)).presentation_part.presentation.slides
    if len(slides) > MAX_PAGES:
        raise too_large(f"The presentation has more than {MAX_PAGES:,} slides")
    for number, slide in enumerate(slides, 1):
        _unwrap_newer_shapes(slide)
        title = slide.shapes.title
        yield Place(page=number)
        yield Heading(1, getattr(title, "text", ""))
        yield from _blocks(shape for shape in slide.shapes if shape != title)
        yield from _diagrams(slide)
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            yield Prose(f"Notes: {notes.text}")


def _unwrap_newer_shapes(slide: Any) -> None:
    """python-pptx passes over a shape that comes in two versions, as one with an equation does."""
    for versions in list(slide.element.iter(f"{_COMPATIBILITY}AlternateContent")):
        for shape in versions.findall(f"{_COMPATIBILITY}Choice[1]/{qn('p:sp')}"):
            versions.addprevious(shape)


def _blocks(shapes: Iterable[Any]) -> Iterator[Block]:
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _blocks(shape.shapes)
        elif shape.has_text_frame:
            yield Prose(shape.text_frame.text)
        elif getattr(shape, "has_table", False):
            yield from table_blocks(_rows(shape.table))
        elif getattr(shape, "has_chart", False) and shape.chart.has_title:
            yield Prose(shape.chart.chart_title.text_frame.text)


def _rows(table: Any) -> Iterator[SpannedRow]:
    above: SpannedRow = []
    for row in table.rows:
        cells: SpannedRow = []
        for at, cell in enumerate(row.cells):
            is_below = cell._tc.vMerge and at < len(above)
            cells.append(None if cell._tc.hMerge else above[at] if is_below else cell.text)
        yield (above := cells)


def _diagrams(slide: Any) -> Iterator[Prose]:
    """SmartArt keeps its words in a part of its own, which python-pptx does not read."""
    for link in slide.part.rels.values():
        if link.reltype.endswith("/diagramData"):
            paragraphs = parse_xml(link.target_part.blob).iter(qn("a:p"))
            yield Prose("\n".join(filter(None, (paragraph.text for paragraph in paragraphs))))
