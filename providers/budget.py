"""What one run, with everything that it starts, may spend."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass, field
from decimal import ROUND_DOWN, Decimal
from itertools import accumulate
from operator import add, mul, sub
from typing import TypeVar

from core.accounts.caller import Caller
from core.errors import AppError
from providers.accounting import UNRECORDED, Account, Purpose, account_of
from providers.calls import Usage
from providers.pacing import UNPACED, Pacer

N = TypeVar("N", int, float, Decimal)

# Of the tokens and money that are left. The rest is for an answer here, if a share is forfeited.
PERCENT_SHARED = 80
GRAIN = Decimal("1e-12")  # of a dollar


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


@dataclass(frozen=True, slots=True)
class Share:
    """What is held out of a budget for agents in other deployments."""

    steps: int = 0
    tokens: int = 0
    cost_usd: Decimal = Decimal(0)

    @classmethod
    def of(cls, handed: Inherited) -> "Share":
        """With the round that an agent has past its limit, to answer."""
        return cls((handed.steps or 0) + 1, handed.tokens or 0, handed.cost_usd or Decimal(0))

    def __add__(self, other: "Share") -> "Share":
        return Share(*map(add, astuple(self), astuple(other)))

    def __sub__(self, other: "Share") -> "Share":
        return Share(*map(sub, astuple(self), astuple(other)))

    def up_to(self, usage: Usage, steps: int) -> "Share":
        cost = min(self.cost_usd, usage.cost_usd or Decimal(0))
        return Share(min(self.steps, steps), min(self.tokens, _tokens(usage)), cost)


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
    held: Share = field(default_factory=Share)  # a share that is never released is forfeited
    began: float = field(default_factory=time.monotonic)
    pacer: Pacer = UNPACED
    account: Account = UNRECORDED
    deadline: asyncio.Timeout | None = None  # by which its driver keeps to `seconds`
    _reserved: list[Usage] = field(default_factory=list, init=False)
    _waits: int = field(default=0, init=False)
    _stopped_at: float = field(default=0, init=False)

    @property
    def elapsed_seconds(self) -> float:
        return (self._stopped_at if self._waits else time.monotonic()) - self.began

    @property
    def seconds_left(self) -> float | None:
        return None if self.seconds is None else self.seconds - self.elapsed_seconds

    @property
    def step_limit_reached(self) -> int | None:
        """The limit, its own or one above, that leaves no more steps."""
        return next((each.steps for each in self._chain() if each._steps_left <= 0), None)

    @property
    def is_overdrawn(self) -> bool:
        return any(each.rounds + each.held.steps > each.steps for each in self._chain())

    def take_round(self) -> None:
        """Past its own limit a run has one more, to answer. Past a limit above, it has none."""
        for above in self.parent._chain() if self.parent else ():
            if above.rounds + above.held.steps >= above.steps:
                message = f"The run above reached its limit of {above.steps} steps (limits.steps)."
                raise LimitReached(message, code="step_limit")
        for each in self._chain():
            each.rounds += 1

    def take_tool_call(self) -> bool:
        if any(each.tool_calls + each.held.steps >= each.steps for each in self._chain()):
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

    def hold_share(self, path: tuple[str, ...]) -> Inherited:
        """Sets limits aside for a child in another deployment, which reports only later."""
        chain = list(self._chain())
        sharers = accumulate((each.children_at_once for each in chain), mul)
        offers = [each._offer(n) for each, n in zip(chain, sharers, strict=True)]
        steps = _least(offer.steps for offer in offers)
        if not steps:
            message = "Too few steps are left to share with that agent (limits.steps)."
            raise LimitReached(message, code="step_limit")
        handed = Inherited(
            path,
            steps=steps - 1,
            depth=max(self.depth - 1, 0),
            seconds=_least(each.seconds_left for each in chain),
            tokens=_least(offer.tokens for offer in offers),
            cost_usd=_least(offer.cost_usd for offer in offers),
        )
        for each in chain:
            each.held += Share.of(handed)
        return handed

    def release(self, share: Share) -> None:
        for each in self._chain():
            each.held -= share

    def charge(self, usage: Usage, rounds: int, tool_calls: int) -> None:
        """Counts what a child spent in another deployment."""
        for each in self._chain():
            each.spent += usage
            each.rounds += rounds
            each.tool_calls += tool_calls

    @contextmanager
    def clock_stopped(self) -> Iterator[None]:
        """For a wait that is none of the run's doing, and so counts against no time limit."""
        for each in self._chain():
            each._count_waits(+1)
        try:
            yield
        finally:
            for each in self._chain():
                each._count_waits(-1)

    def _count_waits(self, change: int) -> None:
        elapsed, self._stopped_at = self.elapsed_seconds, time.monotonic()
        self.began = self._stopped_at - elapsed
        self._waits += change
        if self.deadline and (left := self.seconds_left) is not None:
            with suppress(RuntimeError):  # it has passed already
                now = asyncio.get_running_loop().time()
                self.deadline.reschedule(None if self._waits else now + left)

    def _offer(self, sharers: int) -> Inherited:
        """An equal part of what is unspent, as far as nobody holds it."""
        steps = min((self._steps_left + self.held.steps) // sharers, self._steps_left)
        used, tokens, cost = sum(self._reserved, self.spent), None, None
        if self.tokens is not None:
            shared = (self.tokens - _tokens(used)) * PERCENT_SHARED // 100
            tokens = min(shared // sharers, shared - self.held.tokens)
        if self.cost_usd is not None:
            money = (self.cost_usd - (used.cost_usd or 0)) * PERCENT_SHARED / 100
            cost = min(money / sharers, money - self.held.cost_usd).quantize(GRAIN, ROUND_DOWN)
        return Inherited(steps=steps, tokens=tokens, cost_usd=cost)

    @property
    def _steps_left(self) -> int:
        return self.steps - self.held.steps - max(self.rounds, self.tool_calls)

    def _chain(self) -> Iterator["RunBudget"]:
        budget: RunBudget | None = self
        while budget:
            yield budget
            budget = budget.parent

    def _require_room(self, estimate: Usage) -> None:
        total = sum(self._reserved, self.spent + estimate)
        if self.tokens is not None and _tokens(total) + self.held.tokens > self.tokens:
            message = (
                f"The run would pass its limit of {self.tokens} tokens (limits.tokens)."
                " An editor can raise it under Limits, on the agent's page."
            )
            raise LimitReached(message, code="token_limit")
        if self.cost_usd is None:
            return
        if total.cost_usd is None:
            message = "The agent has limits.cost_usd, but its model has no known price. Set one."
            raise LimitReached(message, code="cost_limit")
        if total.cost_usd + self.held.cost_usd > self.cost_usd:
            message = (
                f"The run would pass its limit of ${self.cost_usd:f} (limits.cost_usd)."
                " An editor can raise it under Limits, on the agent's page."
            )
            raise LimitReached(message, code="cost_limit")


def lone_call_budget(caller: Caller | None, purpose: Purpose = Purpose.RUN) -> RunBudget:
    """For a call outside a run. So roomy that an agent behind the tool keeps its own limits."""
    return RunBudget(steps=10_000, depth=100, account=account_of(caller, purpose))


def _tokens(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens


def _least(amounts: Iterable[N | None]) -> N | None:
    least = min((amount for amount in amounts if amount is not None), default=None)
    return None if least is None else max(least, type(least)(0))
