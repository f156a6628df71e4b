"""What an eval run or a replay has spent, and whether its cap leaves room for another call."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from typing import Self

from core.errors import AppError
from core.money import money
from evals.models import EvalRun, Replay
from evals.running.players import no_price
from providers.budget import RunBudget
from providers.calls import Endpoint, Usage
from providers.pricing import priced


class Spending:
    """Calls overlap only while the cap would hold if each wrote its longest reply.

    Past that they go one at a time, so the cap is passed by one reply at most.
    """

    def __init__(self, cap_usd: Decimal | None, spent_usd: Decimal | None) -> None:
        self.cap_usd = cap_usd
        self._settled = Usage(cost_usd=spent_usd)
        self._budgets: dict[int, RunBudget] = {}  # of the runs that are going
        self._held: list[Decimal] = []
        self._released = asyncio.Event()

    @classmethod
    def resumed(cls, work: EvalRun | Replay) -> Self:
        is_unknown = work.cost_usd is None and work.done > 0
        return cls(work.max_cost_usd, None if is_unknown else work.cost_usd or Decimal(0))

    @property
    def spent_usd(self) -> Decimal | None:
        return sum((each.spent for each in self._budgets.values()), self._settled).cost_usd

    @contextmanager
    def counting(self, budget: RunBudget) -> Iterator[None]:
        self._budgets[id(budget)] = budget
        try:
            yield
        finally:
            self._settled += self._budgets.pop(id(budget)).spent

    async def hold(self, endpoint: Endpoint, at_most: Usage) -> Decimal:
        """Waits for room, or raises an AppError if there will be none. `release` must follow."""
        most = least = Decimal(0)
        if self.cap_usd is not None:
            most = _price(endpoint, at_most)
            least = _price(endpoint, replace(at_most, output_tokens=0))
            while self._held and sum(self._held, most) > self._room(self.cap_usd):
                self._released.clear()
                await self._released.wait()
            if least > self._room(self.cap_usd):
                message = f"It reached its spending cap of ${money(self.cap_usd)}."
                raise AppError(f"{message} Resume it with a higher one.", code="spending_cap")
        self._held.append(most)
        return most

    def release(self, held: Decimal) -> None:
        self._held.remove(held)
        self._released.set()

    def _room(self, cap_usd: Decimal) -> Decimal:
        if (spent := self.spent_usd) is None:
            message = (
                "A model with no known price was used, so the spending cap cannot be kept."
                " Ask an admin to set its prices, and start a new run."
            )
            raise AppError(message, code="unknown_price")
        return cap_usd - spent


def _price(endpoint: Endpoint, usage: Usage) -> Decimal:
    if (cost := priced(endpoint, usage).cost_usd) is None:
        raise no_price(endpoint)
    return cost
