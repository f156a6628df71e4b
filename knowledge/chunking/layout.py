"""Writes blocks as one text, and remembers where its sections and tables lie."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from core.errors import TooLarge
from knowledge.chunking.blocks import Block, Code, Grid, Heading, Place, Prose
from knowledge.chunking.policy import ChunkingPolicy

MAX_TEXT_CHARS = 50_000_000
MAX_HEADING_CHARS = 300
MAX_COLUMN_NAME_CHARS = 120  # a first row with more in one cell is no header
MAX_HEADER_CHARS = 300  # a longer one would crowd the rows out of a chunk

_LINE_END = re.compile("\r\n?|[\v\f\x85\u2028\u2029]")
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m"  # a terminal's colours
    "|[\0-\x08\x0e-\x1f\x7f\xad\ud800-\udfff\ufeff\ufffe\uffff]"
)


@dataclass
class Section:
    """A stretch that no chunk leaves. Its own headings lie between `start` and `body`."""

    start: int
    body: int
    end: int
    headings: tuple[str, ...]
    place: Place


@dataclass(frozen=True)
class Lines:
    """Code, or the rows of a table below their `header`."""

    start: int
    end: int
    header: str = ""


@dataclass(frozen=True)
class Layout:
    text: str
    sections: list[Section]
    lines: list[Lines]


def lay_out(blocks: Iterable[Block], policy: ChunkingPolicy) -> Layout:
    """Raises TooLarge as soon as the text passes MAX_TEXT_CHARS."""
    writer = _Writer(policy.heading_depth)
    for block in blocks:
        writer.add(block)
    return Layout("".join(writer.parts), writer.sections, writer.lines)


@dataclass
class _Writer:
    heading_depth: int
    parts: list[str] = field(default_factory=list)
    length: int = 0
    sections: list[Section] = field(default_factory=list)
    lines: list[Lines] = field(default_factory=list)
    headings: dict[int, str] = field(default_factory=dict)
    place: Place = field(default_factory=Place)
    section: Section | None = None

    def add(self, block: Block) -> None:
        match block:
            case Place(page, sheet):
                self.place, self.section = Place(page, _one_line(sheet)), None
            case Heading(level, text):
                self._add_heading(min(level, 6), _one_line(text))
            case Prose(text) if text := _clean(text).strip():
                self._write(text)
            case Code(text) if text := _clean(text).rstrip().lstrip("\n"):
                self.lines.append(Lines(self._write(text), self.length))
            case Grid(rows):
                cells = ([_one_line(cell).replace("|", r"\|") for cell in row] for row in rows)
                if filled := [row for row in cells if any(row)]:
                    self._add_table(filled[0], filled[1:])

    def _add_heading(self, level: int, text: str) -> None:
        line = f"{'#' * level} {text}" if text else ""
        if level > self.heading_depth or len(text) > MAX_HEADING_CHARS:
            self.add(Prose(line))
            return
        # A heading with nothing but a subheading below it shares that one's section.
        is_bare = self.section and self.section.body == self.section.end
        if not (is_bare and level > max(self.headings, default=0)):
            self.section = None
        self.headings = {above: name for above, name in self.headings.items() if above < level}
        if text:
            self.headings[level] = text
            self._write(line)
            self.sections[-1].headings = tuple(self.headings.values())
            self.sections[-1].body = self.length

    def _add_table(self, names: list[str], rows: list[list[str]]) -> None:
        header = _row(names)
        start = self._write(header)
        is_header = rows and max(map(len, names)) <= MAX_COLUMN_NAME_CHARS
        is_wide = is_header and len(header) > MAX_HEADER_CHARS
        for row in rows:
            self._write(_row(_labelled(names, row) if is_wide else row), gap="\n")
        if is_header and not is_wide:
            self.lines.append(Lines(start + len(header) + 1, self.length, header))
        else:
            self.lines.append(Lines(start, self.length))

    def _write(self, text: str, gap: str = "\n\n") -> int:
        """Returns where the text starts."""
        start = self.length + len(gap) if self.parts else 0
        self.parts += [gap, text] if self.parts else [text]
        self.length = start + len(text)
        _refuse_if_too_long(self.length)
        if self.section is None:
            self.section = Section(start, start, start, tuple(self.headings.values()), self.place)
            self.sections.append(self.section)
        self.section.end = self.length
        return start


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _labelled(names: Sequence[str], row: Sequence[str]) -> list[str]:
    pairs = zip_longest(names, row, fillvalue="")
    return [f"{name}: {value}" if name else value for name, value in pairs if value]


def _refuse_if_too_long(length: int) -> None:
    if length > MAX_TEXT_CHARS:
        raise TooLarge(
            f"The file holds more than {MAX_TEXT_CHARS:,} characters of text. "
            "Split it into smaller files."
        )


def _clean(text: str) -> str:
    _refuse_if_too_long(len(text))
    return _INVISIBLE.sub("", _LINE_END.sub("\n", text))


def _one_line(text: str) -> str:
    return " ".join(_INVISIBLE.sub("", text).split())
