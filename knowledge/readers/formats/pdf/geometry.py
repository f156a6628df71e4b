"""Places on a page as it is shown: in points, growing rightwards and downwards."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter

Extent = tuple[float, float]
Sides = tuple[float, float, float, float]

_sides = attrgetter("left", "top", "right", "bottom")


@dataclass(slots=True, eq=False)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def is_level_with(self, other: "Box") -> bool:
        return self.top < other.middle < self.bottom or other.top < self.middle < other.bottom


@dataclass(slots=True, eq=False)
class Word(Box):
    text: str


@dataclass
class Layout:
    """Words set out in rows of cells. A merged cell is one list in several places."""

    rows: list[list[list[Word]]]
    columns: list[Extent]
    is_prose: bool = False  # columns of running text, which are read one after the other

    @property
    def words(self) -> list[Word]:
        cells = {id(cell): cell for row in self.rows for cell in row}
        return [word for cell in cells.values() for word in cell]


def upright(rotation: int, x0: float, y0: float, x1: float, y1: float) -> Sides:
    """Left, top, right and bottom, from the PDF's own lower left and upper right corners."""
    match rotation:
        case 0:
            return x0, -y1, x1, -y0
        case 90:
            return y0, x0, y1, x1
        case 180:
            return -x1, y0, -x0, y1
    return -y1, -x1, -y0, -x0


def around(boxes: Sequence[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*map(_sides, boxes), strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def merged(extents: Iterable[Extent], slack: float = 0) -> list[Extent]:
    runs: list[Extent] = []
    for start, end in sorted(extents):
        if runs and start <= runs[-1][1] + slack:
            runs[-1] = runs[-1][0], max(runs[-1][1], end)
        else:
            runs.append((start, end))
    return runs
