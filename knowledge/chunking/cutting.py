"""Cuts a text into chunks. Each cut looks at one window's worth, so cost follows length."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from knowledge.chunking.layout import Layout, Lines, Section
from knowledge.chunking.policy import ChunkingPolicy
from knowledge.chunking.window import Window

MAX_CHARS_PER_TOKEN = 8  # some tokenizers make one unknown token of any long word
MAX_INDENTATION = 40

_PARAGRAPH = re.compile(r"\n[ \t]*\n")
_LINE = re.compile(r"\n")
_SENTENCE = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|No|vs))(?<!\b(?:Mrs|Fig|e\.g|i\.e))"
    r"[.!?…][\"'”\u2019»)\]]{0,3}(?=\s+[^\sa-z])"
    r"|[。\uff01\uff1f｡।؟\u06d4።][」』”\uff09]{0,3}"
)
_ANY_STOP = re.compile(r"[.!?](?=\s)")  # for text that starts its sentences in lower case
_CLAUSE = re.compile(r"[,;:|](?=\s)|[、\uff0c\uff1b]")
_WORD = re.compile(r"\s")
_VISIBLE = re.compile(r"\S")

# Where to end a chunk, best first, each with the share of the window that it must fill.
_PROSE_BREAKS = [(_PARAGRAPH, 0.5), (_SENTENCE, 0.5), (_PARAGRAPH, 0.0), (_SENTENCE, 0.2)]
_LINE_BREAKS = [(_PARAGRAPH, 0.5), (_LINE, 0.0), (_SENTENCE, 0.5)]
_LAST_RESORTS = [(_ANY_STOP, 0.0), (_SENTENCE, 0.0), (_LINE, 0.5), (_CLAUSE, 0.5), (_WORD, 0.5)]


@dataclass(frozen=True)
class Piece:
    """`text` is the document's text from `start` to `end`, below a table's repeated header."""

    text: str
    heading: str
    page: int | None
    sheet: str
    start: int
    end: int


def embedded_text(heading: str, text: str) -> str:
    return f"{heading}\n\n{text}" if heading else text


def cut(layout: Layout, policy: ChunkingPolicy, window: Window) -> list[Piece]:
    """In order, with no overlap, and with nothing but white space left out."""
    cutter = _Cutter(layout, window, min(policy.max_tokens, window.max_tokens))
    return [piece for section in layout.sections for piece in cutter.pieces(section)]


@dataclass(frozen=True)
class _Cutter:
    layout: Layout
    window: Window
    max_tokens: int

    def pieces(self, section: Section) -> Iterator[Piece]:
        text, place = self.layout.text, section.place
        heading = self._heading(section.headings)
        end = section.start
        while visible := _VISIBLE.search(text, end, section.end):
            start = self._with_indentation(end, visible.start())
            header = self._header_above(start)
            reach = self._reach(embedded_text(heading, header), start, section.end)
            while True:
                end = reach if reach == section.end else self._break(section, start, reach)
                body = text[start:end].rstrip()
                # Tokens do not quite add up across a join, so the whole is counted.
                if end - start == 1 or self._fits(embedded_text(heading, header + body)):
                    break
                reach = start + (end - start) * 9 // 10
            if body:
                span = (start, start + len(body))
                yield Piece(header + body, heading, place.page, place.sheet, *span)

    def _fits(self, text: str) -> bool:
        return self.window.count(text) <= self.max_tokens

    def _heading(self, headings: tuple[str, ...]) -> str:
        """Within a quarter of the chunk. The outermost headings give way first."""
        share = self.max_tokens // 4
        while len(headings) > 1 and self.window.count(" > ".join(headings)) > share:
            headings = headings[1:]
        return self.window.clip(" > ".join(headings), share).rstrip()

    def _header_above(self, start: int) -> str:
        lines = self._lines_at(start)
        if not (lines and lines.header):
            return ""
        return self.window.clip(lines.header, self.max_tokens // 2).rstrip() + "\n"

    def _with_indentation(self, earliest: int, start: int) -> int:
        lines = self._lines_at(start)
        if not lines:
            return start
        line_start = max(self.layout.text.rfind("\n", max(earliest - 1, 0), start) + 1, lines.start)
        return line_start if max(earliest, start - MAX_INDENTATION) <= line_start else start

    def _reach(self, lead: str, start: int, end: int) -> int:
        """How far a chunk can go that is embedded after `lead`."""
        room = max(self.max_tokens - self.window.count(lead), 1)
        ahead = self.layout.text[start : min(end, start + room * MAX_CHARS_PER_TOKEN)]
        return start + max(len(self.window.clip(ahead, room)), 1)

    def _break(self, section: Section, start: int, reach: int) -> int:
        text = self.layout.text
        # A heading stays with what follows it.
        earliest = section.body + 2 if start < section.body < reach - 2 else start
        lines = self._lines_at(reach)
        for pattern, share in (_LINE_BREAKS if lines else _PROSE_BREAKS) + _LAST_RESORTS:
            floor = max(earliest, start + int((reach - start) * share))
            ends = [found.end() for found in pattern.finditer(text, floor, reach + 3)]
            for end in reversed(ends):
                below_header = lines and lines.header and end == lines.start
                if end <= reach and not below_header:
                    return end
        return reach

    def _lines_at(self, position: int) -> Lines | None:
        lines = self.layout.lines
        at = bisect_right(lines, position, key=lambda stretch: stretch.start)
        return lines[at - 1] if at and position <= lines[at - 1].end else None
