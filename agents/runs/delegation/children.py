"""Runs a parent's children, and turns the end of each into the result of its call."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing
from typing import TYPE_CHECKING

from agents.runs.delegation.offering import SubAgent
from agents.runs.delegation.opening import open_child
from agents.runs.events import ChildEvent, RunEnded
from agents.runs.opening import refusal_of_cycle
from agents.runs.steps import CallStatus, ToolStep
from core.errors import AppError
from providers.budget import Inherited
from providers.calls import Note
from providers.messages import Json
from providers.tools.tool import CallContext, Output, Suspension

if TYPE_CHECKING:
    from agents.runs.live import LiveRun


class Children:
    def __init__(self, parent: "LiveRun") -> None:
        self._parent = parent
        self.by_step: dict[int, LiveRun] = {}

    async def ask(self, agent: SubAgent, values: Json, calling: CallContext) -> Output | Suspension:
        if cycle := refusal_of_cycle(calling.path, agent.name):
            return Output(cycle.message, is_error=True, notes=(Note(cycle.code, cycle.message),))
        parent, step = self._parent, calling.step
        inherited = Inherited(calling.path, depth=calling.budget.depth - 1)
        try:
            turn = await open_child(parent.turn, step, agent.name, values, inherited)
        except AppError as error:
            return _failed(agent.name, error.message)
        child = self.by_step[step] = parent.begin_child(turn)
        passing_up = asyncio.create_task(self._pass_up(step, child))
        try:
            await asyncio.shield(passing_up)
        except asyncio.CancelledError:
            (child.interrupt if parent.is_interrupted else child.stop)()
            await asyncio.wait([passing_up])
            raise
        return _result(child, await child.ended)

    async def _pass_up(self, step: int, child: "LiveRun") -> None:
        async with aclosing(child.feed.read()) as events:
            async for event in events:
                self._parent.feed.add(ChildEvent(step, child.id, child.agent_name, event))
                if isinstance(event, Note):
                    self._parent.note(Note(event.code, f"{child.agent_name}: {event.message}"))


def _result(child: "LiveRun", ending: RunEnded) -> Output | Suspension:
    name = child.agent_name
    if ending.status == "waiting":
        return Suspension(f"{name} is waiting for an approval.")
    if ending.status != "succeeded":
        return _failed(name, ending.error.message if ending.error else "It was cancelled.")
    notes = [Note(each.code, f"{name}: {each.message}") for each in doubts_about(child)]
    return Output(child.progress.answer or "(The answer was empty.)", notes=tuple(notes))


def doubts_about(answered: "LiveRun") -> list[Note]:
    """What whoever asked should know, and cannot see from the answer."""
    failed = ", ".join(_never_mended(answered.progress.calls))
    message = f"It answered after its calls to {failed} had failed."
    return [Note("answered_after_failure", message)] if failed else []


def _never_mended(calls: Sequence[ToolStep]) -> list[str]:
    """The tools with a call that failed, and no success in a later round."""
    succeeded = [call for call in calls if call.status == CallStatus.SUCCEEDED]
    names = [
        failed.agent or failed.tool or failed.call.name
        for failed in calls
        if failed.status == CallStatus.FAILED
        and not any(
            later.call.name == failed.call.name and later.started_at > failed.finished_at
            for later in succeeded
            if failed.finished_at
        )
    ]
    return list(dict.fromkeys(names))


def _failed(name: str, why: str) -> Output:
    note = Note("sub_agent_failed", f"{name}: {why}")
    return Output(f"The agent {name} did not answer. {why}", is_error=True, notes=(note,))
