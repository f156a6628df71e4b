"""The agent loop: ask the model, make the calls that it asks for, and ask again.

It knows nothing of Django or of any door. It pauses at each event, so whoever drives it can
store a step before the next thing happens.
"""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from agents.contract.answers import MAX_REPAIRS, beyond_repair, judge
from agents.runs.events import LoopEvents
from agents.runs.falling_back import Answerer
from agents.runs.steps import CallStatus, Context, ModelStep, Step, messages_of
from agents.runs.tool_calls import ToolCalls
from agents.spec import Settings
from providers.budget import LimitReached, RunBudget
from providers.calls import Accepted, Note, Reply, Request, TextDelta
from providers.errors import ProviderError
from providers.messages import Json


@dataclass
class Loop:
    context: Context
    answerer: Answerer
    settings: Settings
    calls: ToolCalls
    budget: RunBudget
    contract: Json | None = None

    async def run(self, stored: Sequence[Step] = ()) -> LoopEvents:
        """Goes on from the stored steps until the model answers, or a call suspends the run."""
        steps = {step.number: step for step in stored}
        while True:
            asked = [step for step in steps.values() if isinstance(step, ModelStep)]
            if asked and asked[-1].problems:
                self._require_another_try(asked)
            elif asked and not asked[-1].message.calls:
                return
            if asked:
                async with aclosing(self.calls.make(asked[-1], steps)) as events:
                    async for event in events:
                        yield event
                if any(getattr(s, "status", None) == CallStatus.WAITING for s in steps.values()):
                    return
            async with aclosing(self._ask_model(steps)) as events:
                async for event in events:
                    yield event

    async def _ask_model(self, steps: dict[int, Step]) -> LoopEvents:
        budget, started_at = self.budget, datetime.now(UTC)
        limit = budget.step_limit_reached
        if last_round := limit is not None:
            yield Note("step_limit", f"The run reached its limit of {limit} steps.")
        budget.take_round()
        request = Request(
            system=self.context.system,
            messages=(*self.context.opening, *messages_of(steps.values())),
            tools=self.context.tools,
            may_call_tools=not last_round,
            output_schema=self.contract,
            **dict(self.settings),
        )
        call = self.answerer.call(request, len(self.context.messages) - 1, budget)
        async with aclosing(call) as events:
            async for event in events:
                if isinstance(event, Reply):
                    reply = event
                elif not (self.contract and isinstance(event, Accepted | TextDelta)):
                    yield event
        step = ModelStep(len(steps) + 1, reply.message, reply.usage, started_at, datetime.now(UTC))
        if self.contract:
            step = await _judged(step, reply, self.contract)
        if step.output:  # held back until now, so that an invalid answer reaches nobody
            yield Accepted()
            yield TextDelta(step.output)
        steps[step.number] = step
        yield step
        self._require_whole(reply)
        if last_round and reply.message.calls:
            message = (
                f"The model was still calling tools after {limit} steps (limits.steps)."
                " Ask for less at once, or have an editor raise the agent's step limit."
            )
            raise LimitReached(message, code="step_limit")

    def _require_another_try(self, asked: Sequence[ModelStep]) -> None:
        if sum(bool(step.problems) for step in asked) > MAX_REPAIRS or self.budget.is_overdrawn:
            raise beyond_repair(asked[-1].problems)

    def _require_whole(self, reply: Reply) -> None:
        if reply.stop == "max_tokens":
            limit = self.settings.max_tokens
            message = (
                f"The reply was cut short at {limit} tokens (settings.max_tokens)."
                " Ask for a shorter one, or have an editor raise the agent's Max tokens."
            )
            raise LimitReached(message, code="max_tokens")
        is_an_answer = reply.message.text and not (reply.message.calls or self.contract)
        if reply.stop == "refusal" and not is_an_answer:
            message = (
                f"{self.answerer.endpoint.connection.provider} declined to answer. Try other words."
            )
            raise ProviderError(message, code="provider_refusal")


async def _judged(step: ModelStep, reply: Reply, contract: Json) -> ModelStep:
    if reply.message.calls or reply.stop != "end":
        return replace(step, output="")
    verdict = await asyncio.to_thread(judge, contract, reply.message.text)
    return replace(step, output=verdict.output, problems=verdict.problems)
