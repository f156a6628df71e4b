"""What every format is read into, in reading order."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Heading:
    """With no text, it only ends the sections of its level and below."""

    level: int
    text: str


@dataclass(frozen=True)
class Prose:
    text: str


@dataclass(frozen=True)
class Code:
    """Text that keeps its indentation, and is cut between lines."""

    text: str


@dataclass(frozen=True)
class Grid:
    """A table, whose first row is its header."""

    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Place:
    """Says where the blocks after it lie."""

    page: int | None = None
    sheet: str = ""


Block = Heading | Prose | Code | Grid | Place
