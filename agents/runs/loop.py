"""The agent loop: ask the model, make the calls that it asks for, and ask again.

It knows nothing of Django or of any door. It pauses at each event, so whoever drives it can
store a step before the next thing happens.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable, Collection, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from agents.contract.answers import MAX_REPAIRS, beyond_repair, judge
from agents.runs.events import CallsSent, LoopEvent, ToolProgress
from agents.runs.falling_back import Answerer
from agents.runs.steps import CallStatus, Context, Evidence, ModelStep, Step, ToolStep, messages_of
from agents.spec import Settings
from providers.budget import LimitReached
from providers.calls import Accepted, Note, Reply, Request, TextDelta
from providers.errors import ProviderError
from providers.messages import Json, ToolCall
from providers.tools.invoke import invoke
from providers.tools.tool import CallContext, Output, Progress, Suspension, Tool

Events = AsyncGenerator[LoopEvent, None]


@dataclass
class Loop:
    context: Context
    answerer: Answerer
    settings: Settings
    tools: Mapping[str, Tool]
    calling: CallContext
    contract: Json | None = None
    approved: Collection[int] = ()  # of the stored steps that wait, by number
    refusals: Mapping[int, str] = field(default_factory=dict)  # and why others may not be made
    report: Callable[[ToolProgress], None] = lambda progress: None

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
        call = self.answerer.call(request, len(self.context.messages) - 1, budget)
        async with aclosing(call) as events:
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
            message = f"{self.answerer.endpoint.connection.provider} declined to answer."
            raise ProviderError(message, code="provider_refusal")

    async def _make_calls(self, asked: ModelStep, steps: dict[int, Step]) -> Events:
        """Makes each call that is new or waiting, in parallel. None is ever sent twice."""
        waited = {number: step for number, step in steps.items() if isinstance(step, ToolStep)}
        due = [
            self._begin_again(waited[number]) if number in waited else self._begin(number, call)
            for number, call in enumerate(asked.message.calls, start=asked.number + 1)
            if getattr(steps.get(number), "status", CallStatus.WAITING) == CallStatus.WAITING
        ]
        if not due:
            return
        steps.update({step.number: step for step in due})
        self.calling.budget.children_at_once = sum(bool(step.agent) for step in due) or 1
        yield CallsSent(tuple(due))
        tasks = [asyncio.create_task(self._finish(step, step.number in waited)) for step in due]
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
        server, name, agent = (tool.server, tool.name, tool.agent) if tool else ("", "", "")
        step = ToolStep(number, call, server, name, CallStatus.SENT, _now(), agent=agent)
        return replace(step, may_write=bool(tool and not tool.read_only))

    def _begin_again(self, step: ToolStep) -> ToolStep:
        step = replace(step, status=CallStatus.SENT, result="", started_at=_now())
        return replace(step, was_made=step.number not in self.refusals)

    async def _call(self, step: ToolStep, is_resumed: bool) -> Output | Suspension:
        number, tool = step.number, self.tools.get(step.call.name)
        if number in self.refusals:
            return Output(self.refusals[number], is_error=True, was_made=False)
        if is_resumed and not (tool and (tool.server, tool.name) == (step.server, step.tool)):
            gone = f"{step.call.name} is no longer available, so the call was not made."
            notes = (Note("tool_withdrawn", gone),)
            return Output(gone, is_error=True, notes=notes, was_made=False)
        if tool is None:
            self.calling.budget.take_tool_call()
            return Output(f"There is no tool named {step.call.name}.", is_error=True)

        def report(progress: Progress) -> None:
            self.report(ToolProgress(number, progress.done, progress.total, progress.message))

        calling = replace(self.calling, step=number, report=report, is_resumed=is_resumed)
        calling = replace(calling, is_approved=number in self.approved, call_id=step.call.id)
        return await invoke(tool, step.call.arguments, calling)

    async def _finish(self, step: ToolStep, is_resumed: bool) -> tuple[ToolStep, Sequence[Note]]:
        outcome = await self._call(step, is_resumed)
        if isinstance(outcome, Suspension):
            return replace(
                step, status=CallStatus.WAITING, result=outcome.reason, was_made=False
            ), ()
        status = CallStatus.FAILED if outcome.is_error else CallStatus.SUCCEEDED
        passages = outcome.passages if isinstance(outcome, Evidence) else ()
        step = replace(step, status=status, result=outcome.content, finished_at=_now())
        step = replace(step, passages=passages, sources=outcome.sources, images=outcome.images)
        return replace(step, reached=outcome.reached, was_made=outcome.was_made), outcome.notes


async def _judged(step: ModelStep, reply: Reply, contract: Json) -> ModelStep:
    if reply.message.calls or reply.stop != "end":
        return replace(step, output="")
    verdict = await asyncio.to_thread(judge, contract, reply.message.text)
    return replace(step, output=verdict.output, problems=verdict.problems)


def _now() -> datetime:
    return datetime.now(UTC)
