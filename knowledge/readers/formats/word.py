"""python-docx opens the package. Its paragraphs leave out text boxes, notes, content controls
and tracked insertions, so the parts' XML is walked here."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from docx.opc.packuri import PACKAGE_URI, PackURI
from docx.opc.phys_pkg import PhysPkgReader
from docx.oxml import parse_xml
from docx.oxml.ns import nsmap, qn

from knowledge.chunking.blocks import Block, Heading, Prose
from knowledge.readers.formats.spans import SpannedRow, table_blocks
from knowledge.readers.source import Reading, Source

Element = Any

_STRICT = b"http://purl.oclc.org/ooxml/wordprocessingml/main"  # the same tags, as ISO names them
_PARAGRAPH, _TABLE, _ROW, _CELL = map(qn, ("w:p", "w:tbl", "w:tr", "w:tc"))
_TEXT_BOX, _VALUE = qn("w:txbxContent"), qn("w:val")
_TEXTS = {qn("w:t"), qn("m:t")}
_MARKS = {qn("w:tab"): "\t", qn("w:ptab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n"}
_MARKS[qn("w:noBreakHyphen")] = "-"
_NOTE_MARKS = {qn("w:footnoteReference"): "^", qn("w:endnoteReference"): "^e"}
_UNSEEN = {
    *map(qn, ("w:del", "w:moveFrom", "w:pPr", "w:rt")),
    # A second copy of a text box, for old programs.
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}


def read(source: Source) -> Reading:
    package = PhysPkgReader(BytesIO(source.data))
    (document,) = _linked(package, PACKAGE_URI, "officeDocument")

    def parts(kind: str) -> list[Element]:
        return [_root(package, part) for part in _linked(package, document, kind)]

    def margins(kind: str) -> Prose:
        """Without repeats, and without those that are only a page number."""
        texts = dict.fromkeys(_flat(part, "\n") for part in parts(kind))
        return Prose("\n".join(text for text in texts if not text.isdigit()))

    levels = {style: level for part in parts("styles") for style, level in _heading_styles(part)}
    yield margins("header")
    yield from _blocks(_root(package, document), levels)
    yield Heading(1, "")
    for kind, mark in (("footnotes", "^"), ("endnotes", "^e")):
        for note in (note for part in parts(kind) for note in part):
            if text := _flat(note, " "):
                yield Prose(f"[{mark}{note.get(qn('w:id'))}]: {text}")
    yield margins("footer")


def _linked(package: Any, origin: PackURI, kind: str) -> Iterator[PackURI]:
    """`docx.Document` would follow every link, and fail at one to a picture that is gone."""
    for link in parse_xml(package.rels_xml_for(origin) or "<none/>"):
        if link.get("Type", "").endswith(f"/{kind}"):
            yield PackURI.from_rel_ref(origin.baseURI, link.get("Target", ""))


def _root(package: Any, part: PackURI) -> Element:
    return parse_xml(package.blob_for(part).replace(_STRICT, nsmap["w"].encode()))


def _heading_styles(styles: Element) -> Iterator[tuple[str, int]]:
    """A style's id is in the writer's language. Its name and outline level are not."""
    by_id = {style.get(qn("w:styleId")): style for style in styles.iter(qn("w:style"))}
    for style_id, style in by_id.items():
        for _ in range(10):  # styles may be based on one another in a circle
            named = re.fullmatch(r"heading (\d)|title", _setting(style, "name").lower())
            if outline := _setting(style, "pPr/outlineLvl"):
                yield style_id, _level(outline)
                break
            if named:
                yield style_id, int(named[1] or 1)
                break
            style = by_id.get(_setting(style, "basedOn"), style)


def _level(outline: str) -> int:
    return (int(outline) + 1) % 10  # 9 stands for body text


def _setting(element: Element, path: str, default: str = "") -> str:
    found = element.find("/".join(qn(f"w:{step}") for step in path.split("/")))
    return "" if found is None else found.get(_VALUE, default)


def _nearest(element: Element, *tags: str) -> Iterator[Element]:
    """The outermost descendants with those tags, through whatever wraps them."""
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNSEEN:
            yield from _nearest(child, *tags)


def _blocks(container: Element, levels: dict[str, int]) -> Iterator[Block]:
    for element in _nearest(container, _PARAGRAPH, _TABLE):
        if element.tag == _TABLE:
            yield from table_blocks(_rows(element))
            continue
        text = _text(element)
        outline = _setting(element, "pPr/outlineLvl")
        level = _level(outline) if outline else levels.get(_setting(element, "pPr/pStyle"))
        if level and text:
            yield Heading(level, text)
        elif text:
            is_item = _setting(element, "pPr/numPr/numId") not in ("", "0")
            yield Prose(f"- {text}" if is_item else text)
        for box in _nearest(element, _TEXT_BOX):
            yield from _blocks(box, {})


def _text(paragraph: Element) -> str:
    words: list[str] = []
    for element in _nearest(paragraph, _TEXT_BOX, *_TEXTS, *_MARKS, *_NOTE_MARKS):
        if element.tag in _TEXTS:
            if words and words[-1][-1:].isdigit() and _starts_power(element):
                words.append("^")
            words.append(element.text or "")
        elif element.tag in _NOTE_MARKS:
            words.append(f"[{_NOTE_MARKS[element.tag]}{element.get(qn('w:id'))}]")
        else:
            words.append(_MARKS.get(element.tag, ""))
    return "".join(words).strip()


def _starts_power(text: Element) -> bool:
    """Unmarked, ten squared would read 102."""
    run = text.getparent()
    is_raised = [
        each is not None and _setting(each, "rPr/vertAlign") == "superscript"
        for each in (run.getprevious(), run)
    ]
    return is_raised == [False, True] and not (text.text or "").isalpha()


def _rows(table: Element) -> Iterator[SpannedRow]:
    """Cells stay under their column's name. One merged downwards is repeated in each row."""
    above: SpannedRow = []
    for row in _nearest(table, _ROW):
        cells: SpannedRow = [""] * int(_setting(row, "trPr/gridBefore") or 0)
        for cell in _nearest(row, _CELL):
            continues = _setting(cell, "tcPr/vMerge", "continue") == "continue"
            merged = above[len(cells)] if continues and len(cells) < len(above) else ""
            cells.append(_flat(cell, " ") or merged)
            cells += [None] * (int(_setting(cell, "tcPr/gridSpan") or 1) - 1)
        yield (above := cells)


def _flat(container: Element, gap: str) -> str:
    paragraphs = []
    for paragraph in _nearest(container, _PARAGRAPH):
        paragraphs.append(_text(paragraph))
        paragraphs += [_flat(box, gap) for box in _nearest(paragraph, _TEXT_BOX)]
    return gap.join(filter(None, paragraphs))
