"""The agent loop: ask the model, make the calls that it asks for, and ask again.

It knows nothing of Django or of any door. It pauses at each event, so whoever drives it can
store a step before the next thing happens.
"""

import asyncio
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from agents.contract.answers import MAX_REPAIRS, beyond_repair, judge
from agents.runs.events import CallsSent, LoopEvent
from agents.runs.steps import CallStatus, Context, Evidence, ModelStep, Step, ToolStep, messages_of
from agents.spec import Settings
from providers.budget import LimitReached
from providers.calls import Accepted, Endpoint, Note, Reply, Request, TextDelta
from providers.errors import ProviderError
from providers.gateway import call_model
from providers.messages import Json, ToolCall
from providers.tools.invoke import invoke
from providers.tools.tool import CallContext, Output, Suspension, Tool

Events = AsyncGenerator[LoopEvent, None]


@dataclass
class Loop:
    context: Context
    endpoint: Endpoint
    settings: Settings
    tools: Mapping[str, Tool]
    calling: CallContext
    contract: Json | None = None

    async def run(self, stored: Sequence[Step] = ()) -> Events:
        """Goes on from the stored steps until the model answers, or a call suspends the run."""
        steps = {step.number: step for step in stored}
        while True:
            asked = [step for step in steps.values() if isinstance(step, ModelStep)]
            if asked and asked[-1].problems:
                self._require_another_try(asked)
            elif asked and not asked[-1].message.calls:
                return
            if asked:
                async with aclosing(self._make_calls(asked[-1], steps)) as events:
                    async for event in events:
                        yield event
                if any(getattr(s, "status", None) == CallStatus.WAITING for s in steps.values()):
                    return
            async with aclosing(self._ask_model(steps)) as events:
                async for event in events:
                    yield event

    async def _ask_model(self, steps: dict[int, Step]) -> Events:
        budget, started_at = self.calling.budget, _now()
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
        async with aclosing(call_model(self.endpoint, request, budget)) as events:
            async for event in events:
                if isinstance(event, Reply):
                    reply = event
                elif not (self.contract and isinstance(event, Accepted | TextDelta)):
                    yield event
        step = ModelStep(len(steps) + 1, reply.message, reply.usage, started_at, _now())
        if self.contract:
            step = await _judged(step, reply, self.contract)
        if step.output:  # held back until now, so that an invalid answer reaches nobody
            yield Accepted()
            yield TextDelta(step.output)
        steps[step.number] = step
        yield step
        self._require_whole(reply)
        if last_round and reply.message.calls:
            message = f"The model was still calling tools after {limit} steps (limits.steps)."
            raise LimitReached(message, code="step_limit")

    def _require_another_try(self, asked: Sequence[ModelStep]) -> None:
        budget = self.calling.budget
        if sum(bool(step.problems) for step in asked) > MAX_REPAIRS or budget.is_overdrawn:
            raise beyond_repair(asked[-1].problems)

    def _require_whole(self, reply: Reply) -> None:
        if reply.stop == "max_tokens":
            limit = self.settings.max_tokens
            message = f"The reply was cut short at {limit} tokens (settings.max_tokens)."
            raise LimitReached(message, code="max_tokens")
        is_an_answer = reply.message.text and not (reply.message.calls or self.contract)
        if reply.stop == "refusal" and not is_an_answer:
            message = f"{self.endpoint.connection.provider} declined to answer."
            raise ProviderError(message, code="provider_refusal")

    async def _make_calls(self, asked: ModelStep, steps: dict[int, Step]) -> Events:
        """Makes each call that is new or waiting, in parallel. None is ever sent twice."""
        due = [
            self._begin(number, call)
            for number, call in enumerate(asked.message.calls, start=asked.number + 1)
            if getattr(steps.get(number), "status", CallStatus.WAITING) == CallStatus.WAITING
        ]
        if not due:
            return
        steps.update({step.number: step for step in due})
        yield CallsSent(tuple(due))
        tasks = [asyncio.create_task(self._finish(step)) for step in due]
        try:
            for finished in asyncio.as_completed(tasks):
                step, notes = await finished
                steps[step.number] = step
                yield step
                for note in notes:
                    yield note
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def _begin(self, number: int, call: ToolCall) -> ToolStep:
        tool = self.tools.get(call.name)
        server, name = (tool.server, tool.name) if tool else ("", "")
        return ToolStep(number, call, server, name, CallStatus.SENT, _now())

    async def _finish(self, step: ToolStep) -> tuple[ToolStep, Sequence[Note]]:
        if tool := self.tools.get(step.call.name):
            outcome = await invoke(tool, step.call.arguments, self.calling)
        else:
            self.calling.budget.take_tool_call()
            outcome = Output(f"There is no tool named {step.call.name}.", is_error=True)
        if isinstance(outcome, Suspension):
            return replace(step, status=CallStatus.WAITING, result=outcome.reason), ()
        status = CallStatus.FAILED if outcome.is_error else CallStatus.SUCCEEDED
        passages = outcome.passages if isinstance(outcome, Evidence) else ()
        step = replace(step, status=status, result=outcome.content, finished_at=_now())
        return replace(
            step, passages=passages, sources=outcome.sources, images=outcome.images
        ), outcome.notes


async def _judged(step: ModelStep, reply: Reply, contract: Json) -> ModelStep:
    if reply.message.calls or reply.stop != "end":
        return replace(step, output="")
    verdict = await asyncio.to_thread(judge, contract, reply.message.text)
    return replace(step, output=verdict.output, problems=verdict.problems)


def _now() -> datetime:
    return datetime.now(UTC)
