"""How much of a run a client has been told. Written out, it is the SSE id.

It counts steps and characters, never events. So it means the same whether the rest is then read
from the run's own process, from Redis or from PostgreSQL, which each cut the text differently.
"""

import re
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple, Self
from uuid import UUID

from core.errors import Invalid

# A lane is one thing that is told in order. The speech of the top run is (), its call at step 2
# is (2,), the speech of the sub-agent in that call is (2, 0), and so on down. Steps count from 1,
# which leaves (2, 0, 0) for that sub-agent's start and end.
Lane = tuple[int, ...]

_NUMBER = r"[0-9]{1,9}"
_THREE = rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}"
_ID = re.compile(rf"[0-9a-f]{{32}}_{_THREE}(_({_NUMBER}\.){{0,64}}{_THREE})*")


class Stage(IntEnum):
    NEW = 0
    STARTED = 1
    CITED = 2
    SUSPENDED = 3
    OVER = 4


class Phase(IntEnum):
    """In the order of their lane. Clients hold these numbers in ids, so they never change."""

    NOTHING = 0

    REASONING_OPENED = 10
    THOUGHT_OPENED = 11
    THOUGHT = 12
    THOUGHT_CLOSED = 13
    REASONING_CLOSED = 14
    TEXT_OPENED = 15
    TEXT = 16
    SPOKEN = 17

    CALL_OPENED = 20
    ARGUMENTS = 21
    CALL_CLOSED = 22
    PROGRESS = 23
    RESULT = 24

    CHILD_STARTED = 30
    CHILD_SUSPENDED = 31
    CHILD_ENDED = 32


class Mark(NamedTuple):
    step: int = 0  # of the model, in a lane of speech
    phase: int = Phase.NOTHING
    amount: int = 0  # characters, or reports of progress


@dataclass
class Place:
    run_id: UUID
    stage: int = Stage.NEW
    approvals: int = 0  # that had been asked for when the run was last suspended
    notes: int = 0
    marks: dict[Lane, Mark] = field(default_factory=dict)

    def __str__(self) -> str:
        groups = [(self.stage, self.approvals, self.notes)]
        lanes = [(*lane, *mark) for lane, mark in self.marks.items()]
        written = [".".join(f"{number:d}" for number in group) for group in (*groups, *lanes)]
        return "_".join([self.run_id.hex, *written])

    @classmethod
    def parse(cls, event_id: str) -> Self:
        if not _ID.fullmatch(event_id):
            raise Invalid("Send the id of an event, as it came.", field="Last-Event-ID")
        run_id, *groups = event_id.split("_")
        (stage, approvals, notes), *lanes = [tuple(map(int, each.split("."))) for each in groups]
        marks = {lane[:-3]: Mark(*lane[-3:]) for lane in lanes}
        return cls(UUID(run_id), stage, approvals, notes, marks)

    def mark(self, lane: Lane) -> Mark:
        return self.marks.get(lane, Mark())

    def advance(self, lane: Lane, mark: Mark) -> bool:
        """False if the client is already there, or beyond."""
        if mark <= self.mark(lane) or self._is_settled(lane):
            return False
        is_a_leap = mark.step > self.mark(lane).step or mark.phase == Phase.RESULT
        self.marks[lane] = mark
        if is_a_leap:  # what it implies is forgotten, to keep the id short
            self.marks = {each: at for each, at in self.marks.items() if not self._is_settled(each)}
        return True

    def go_on(self) -> None:
        """To the protocol, what follows a suspension is a new run, whose sub-agents start anew."""
        self.stage = Stage.NEW
        unfinished = (Phase.CHILD_STARTED, Phase.CHILD_SUSPENDED)
        self.marks = {lane: at for lane, at in self.marks.items() if at.phase not in unfinished}

    def _is_settled(self, lane: Lane) -> bool:
        """It lies in a call that has its result, or before the model's latest step."""
        above = [(self.mark(lane[:depth]), number) for depth, number in enumerate(lane)]
        return any(mark.phase == Phase.RESULT or 0 < number < mark.step for mark, number in above)
