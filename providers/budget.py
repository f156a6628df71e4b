"""What one run, with everything that it starts, may spend."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import accumulate
from operator import mul
from typing import TypeVar

from core.errors import AppError
from providers.calls import Usage

N = TypeVar("N", int, float, Decimal)


class LimitReached(AppError):
    status = 502


@dataclass(frozen=True, slots=True)
class Inherited:
    """What an agent passes to one in another deployment. None sets no limit."""

    path: tuple[str, ...] = ()  # the agents above, from the root down
    steps: int | None = None
    depth: int | None = None  # the levels of sub-agents that may run below the one that is called
    seconds: float | None = None
    tokens: int | None = None
    cost_usd: Decimal | None = None


@dataclass(slots=True)
class RunBudget:
    """A child's is drawn on its parent's: it must fit in both, and counts against both."""

    steps: int
    tokens: int | None = None
    cost_usd: Decimal | None = None
    seconds: float | None = None  # whoever drives the run keeps to this
    depth: int = 0  # the levels of sub-agents that may run below
    parent: "RunBudget | None" = None
    rounds: int = 0
    tool_calls: int = 0
    children_at_once: int = 1
    spent: Usage = field(default_factory=Usage)
    began: float = field(default_factory=time.monotonic)
    _reserved: list[Usage] = field(default_factory=list, init=False)

    @property
    def elapsed_seconds(self) -> float:
        return time.monotonic() - self.began

    @property
    def seconds_left(self) -> float | None:
        return None if self.seconds is None else self.seconds - self.elapsed_seconds

    @property
    def step_limit_reached(self) -> int | None:
        """The limit, its own or one above, that leaves no more steps."""
        return next((each.steps for each in self._chain() if each._steps_left <= 0), None)

    @property
    def is_overdrawn(self) -> bool:
        return any(each.rounds > each.steps for each in self._chain())

    def take_round(self) -> None:
        """Past its own limit a run has one more, to answer. Past a limit above, it has none."""
        for above in self.parent._chain() if self.parent else ():
            if above.rounds >= above.steps:
                message = f"The run above reached its limit of {above.steps} steps (limits.steps)."
                raise LimitReached(message, code="step_limit")
        for each in self._chain():
            each.rounds += 1

    def take_tool_call(self) -> bool:
        if any(each.tool_calls >= each.steps for each in self._chain()):
            return False
        for each in self._chain():
            each.tool_calls += 1
        return True

    def reserve(self, estimate: Usage) -> None:
        """Admits a model call whose input is about `estimate`, or raises LimitReached."""
        for each in self._chain():
            each._require_room(estimate)
        for each in self._chain():
            each._reserved.append(estimate)

    def settle(self, usage: Usage, estimate: Usage) -> None:
        for each in self._chain():
            each._reserved.remove(estimate)
            each.spent += usage

    def charge(self, usage: Usage, rounds: int, tool_calls: int) -> None:
        """Counts what a child spent in another deployment."""
        for each in self._chain():
            each.spent += usage
            each.rounds += rounds
            each.tool_calls += tool_calls

    def handed_down(self, path: tuple[str, ...]) -> Inherited:
        """A share of what is left, for a child in another deployment, which reports only later."""
        chain = list(self._chain())
        shares = list(zip(chain, accumulate((b.children_at_once for b in chain), mul), strict=True))
        return Inherited(
            path,
            steps=_least(b._steps_left // n for b, n in shares),
            depth=max(self.depth - 1, 0),
            seconds=_least(left for b in chain if (left := b.seconds_left) is not None),
            tokens=_least(
                (b.tokens - _tokens(b.spent)) // n for b, n in shares if b.tokens is not None
            ),
            cost_usd=_least(
                (b.cost_usd - (b.spent.cost_usd or 0)) / n
                for b, n in shares
                if b.cost_usd is not None
            ),
        )

    @property
    def _steps_left(self) -> int:
        return self.steps - max(self.rounds, self.tool_calls)

    def _chain(self) -> Iterator["RunBudget"]:
        budget: RunBudget | None = self
        while budget:
            yield budget
            budget = budget.parent

    def _require_room(self, estimate: Usage) -> None:
        total = sum(self._reserved, self.spent + estimate)
        if self.tokens is not None and _tokens(total) > self.tokens:
            message = f"The run would pass its limit of {self.tokens} tokens (limits.tokens)."
            raise LimitReached(message, code="token_limit")
        if self.cost_usd is None:
            return
        if total.cost_usd is None:
            message = "The agent has limits.cost_usd, but its model has no known price. Set one."
            raise LimitReached(message, code="cost_limit")
        if total.cost_usd > self.cost_usd:
            message = f"The run would pass its limit of ${self.cost_usd:f} (limits.cost_usd)."
            raise LimitReached(message, code="cost_limit")


def _tokens(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens


def _least(amounts: Iterable[N]) -> N | None:
    least = min(amounts, default=None)
    return None if least is None else max(least, type(least)(0))
