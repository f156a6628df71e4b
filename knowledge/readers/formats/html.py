"""A page's words, without its scripts, styles and menus. Nothing that it links to is fetched."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from knowledge.chunking.blocks import Block, Code, Heading, Prose
from knowledge.readers.decoding import text_of
from knowledge.readers.formats.spans import SpannedRow, table_blocks
from knowledge.readers.source import Reading, Source

MAX_SPAN = 100

_UNSEEN = {"script", "style", "noscript", "template", "svg", "iframe", "nav", "select", "rt", "rp"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "caption", "center", "details", "div", "dl"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "main", "ol", "p"),
    *("pre", "section", "summary", "table", "td", "th", "tr", "ul", *_HEADINGS),
}
_LINE_STARTS = {"br": "\n", "li": "\n- ", "dt": "\n", "dd": "\n", "button": " ", "label": " "}
_CHARSET = re.compile(rb"""<meta[^>]+charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_EXPONENT = re.compile(r"[-+\u2212]?\d")
_SPACE = re.compile(r"\s+")


def read(source: Source) -> Reading:
    declared = _CHARSET.search(source.data[:4096])
    yield from blocks_of(text_of(source, declared[1].decode() if declared else None))


def blocks_of(html: str) -> Iterator[Block]:
    page = LexborHTMLParser(html)
    title, first_heading = page.css_first("head > title"), page.css_first("h1")
    if title and not (first_heading and _words(first_heading) == _words(title)):
        yield Heading(1, _words(title))
    line: list[str] = []
    for part in _walk(page.body, keeps_structure=True) if page.body else ():
        if isinstance(part, str):
            line.append(part)
        elif part or "".join(line[-3:]).strip() != "-":  # an item's paragraph keeps its dash
            yield _prose(line)
            line = []
            if part:
                yield from _structure(part)
    yield _prose(line)


def _walk(root: LexborNode, keeps_structure: bool) -> Iterator[str | LexborNode | None]:
    """Yields text, None between paragraphs, and whole headings, code and tables if asked.

    It does not recurse, since old pages leave thousands of tags open.
    """
    waiting: list[LexborNode | None] = [*reversed([*root.iter(include_text=True)])]
    while waiting:
        node = waiting.pop()
        if node is None:
            yield None
        elif node.is_text_node:
            yield _SPACE.sub(" ", node.text_content or "")
        elif not node.is_element_node or node.tag in _UNSEEN:
            continue
        elif keeps_structure and (node.tag in (*_HEADINGS, "pre") or _is_data_table(node)):
            yield node
        else:
            if node.tag in _BLOCKS:
                yield None
                waiting.append(None)
            elif node.tag in _LINE_STARTS:
                yield _LINE_STARTS[node.tag]
            elif _is_power(node):
                yield "^"
            waiting += [*node.iter(include_text=True)][::-1]


def _is_power(node: LexborNode) -> bool:
    """Unmarked, ten squared would read 102."""
    if node.tag != "sup" or not (node.prev and node.prev.is_text_node):
        return False
    return (node.prev.text_content or "")[-1:].isdigit() and bool(_EXPONENT.match(node.text()))


def _prose(parts: list[str]) -> Prose:
    lines = (" ".join(line.split()) for line in "".join(parts).split("\n"))
    return Prose("\n".join(line for line in lines if line != "-"))


def _words(node: LexborNode) -> str:
    parts = (part if isinstance(part, str) else " " for part in _walk(node, keeps_structure=False))
    return " ".join("".join(parts).split())


def _is_data_table(node: LexborNode) -> bool:
    """Other tables only arrange a page or an e-mail."""
    if node.tag != "table" or node.attributes.get("role") == "presentation":
        return False
    arranged = ("table", "h1", "h2", "h3")
    return not any(inner.tag in arranged for part in node.iter() for inner in part.traverse())


def _structure(node: LexborNode) -> Iterator[Block]:
    if node.tag == "pre":
        for line_break in node.css("br"):
            line_break.replace_with("\n")
        yield Code(node.text())
    elif node.tag == "table":
        yield from (Prose(_words(caption)) for caption in node.css("caption"))
        rows = list(_rows(node))
        if len(rows) > 1 and max(map(len, rows)) > 1:
            yield from table_blocks(rows)
        else:
            yield from (Prose(cell) for row in rows for cell in row if cell)
    elif words := _words(node):
        yield Heading(_HEADINGS[str(node.tag)], words)


def _rows(table: LexborNode) -> Iterator[SpannedRow]:
    """Cells stay under their column's name. One merged downwards is repeated in each row."""
    hanging: dict[tuple[int, int], str | None] = {}
    for number, row in enumerate(table.css("tr")):
        cells: SpannedRow = []
        for cell in (cell for cell in row.iter() if cell.tag in ("td", "th")):
            while (number, len(cells)) in hanging:
                cells.append(hanging.pop((number, len(cells))))
            for text in [_words(cell), *[None] * (_span(cell, "colspan") - 1)]:
                for below in range(1, _span(cell, "rowspan")):
                    hanging[number + below, len(cells)] = text
                cells.append(text)
        while (number, len(cells)) in hanging:
            cells.append(hanging.pop((number, len(cells))))
        yield cells


def _span(cell: LexborNode, name: str) -> int:
    digits = re.match(r"\d{1,4}", cell.attributes.get(name) or "")
    return min(int(digits[0]), MAX_SPAN) if digits else 1
