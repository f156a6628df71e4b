"""Finds the headings, code and tables. The rest stays as it was written."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from markdown_it import MarkdownIt
from markdown_it.token import Token

from knowledge.chunking.blocks import Code, Grid, Heading, Prose
from knowledge.readers.decoding import text_of
from knowledge.readers.source import Reading, Source

_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_FRONT_MATTER = re.compile(r"---\n\w[\w-]*:.*?\n---\n", re.DOTALL)


def read(source: Source) -> Reading:
    text = re.sub(r"\r\n?", "\n", text_of(source))
    if front_matter := _FRONT_MATTER.match(text):
        yield Code(front_matter[0])
        text = text[front_matter.end() :]
    lines, done = text.split("\n"), 0
    tokens = iter(_PARSER.parse(text))
    for token in tokens:
        if token.level or not token.map:
            continue
        first, last = token.map
        if token.type in ("heading_open", "table_open", "fence", "code_block"):
            yield Prose("\n".join(lines[done:first]))
            done = last
        match token.type:
            case "heading_open":
                yield Heading(int(token.tag[1]), next(tokens).content)
            case "fence" | "code_block":
                yield Code("\n".join(lines[first:last]))
            case "table_open":
                yield _table(tokens)
    yield Prose("\n".join(islice(lines, done, None)))


def _table(tokens: Iterator[Token]) -> Grid:
    rows: list[list[str]] = []
    for token in takewhile(lambda token: token.type != "table_close", tokens):
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(token.content)
    return Grid(rows)
