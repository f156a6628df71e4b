"""What one run, with everything that it starts, may spend."""

from dataclasses import dataclass, field
from decimal import Decimal

from core.errors import AppError
from providers.calls import Usage


class LimitReached(AppError):
    status = 502


@dataclass(slots=True)
class RunBudget:
    steps: int
    tokens: int | None = None
    cost_usd: Decimal | None = None
    rounds: int = 0
    tool_calls: int = 0
    spent: Usage = field(default_factory=Usage)

    @property
    def out_of_steps(self) -> bool:
        return self.rounds >= self.steps or self.tool_calls >= self.steps

    def take_tool_call(self) -> bool:
        if self.tool_calls >= self.steps:
            return False
        self.tool_calls += 1
        return True

    def reserve(self, estimate: Usage) -> None:
        """Admits a model call whose input is about `estimate`, or raises LimitReached."""
        total = self.spent + estimate
        if self.tokens is not None and total.input_tokens + total.output_tokens > self.tokens:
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

    def settle(self, usage: Usage) -> None:
        self.spent += usage
