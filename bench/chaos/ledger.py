"""What the clients asked for and were told, and which faults struck meanwhile."""

from dataclasses import dataclass, field
from enum import Enum

FORBIDDEN = "forbidden"  # begins the name of an order that is denied, or is an eval's


class Phase(Enum):
    BEFORE = "before"
    FAULTS = "during"
    AFTER = "after"


@dataclass
class Piece:
    """One piece of work. It is filled in as its client learns more."""

    kind: str
    phase: Phase
    name: str
    id: str = ""  # of its run, document, eval run or workflow run, once that is accepted
    conversation: str = ""
    expected: str | None = None  # what the model is scripted to answer, if the client waits
    expected_later: str | None = None  # the same, if it does not
    answer: str | None = None  # as it was told, if it was reported finished
    orders: list[str] = field(default_factory=list)  # which it is meant to place
    trouble: str = ""


@dataclass(frozen=True)
class Blow:
    fault: str
    calls_in_flight: int


@dataclass
class Ledger:
    phase: Phase = Phase.BEFORE
    pieces: list[Piece] = field(default_factory=list)
    blows: list[Blow] = field(default_factory=list)

    def begin(self, kind: str) -> Piece:
        self.pieces.append(Piece(kind, self.phase, f"piece{len(self.pieces):06}"))
        return self.pieces[-1]

    def of_kind(self, kind: str) -> list[Piece]:
        return [piece for piece in self.pieces if piece.kind == kind]

    def during(self, phase: Phase) -> list[Piece]:
        return [piece for piece in self.pieces if piece.phase is phase]
