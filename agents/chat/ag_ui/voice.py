"""What one run of a tree says and calls, as AG-UI events. What the client has is passed over."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from ag_ui import core as ag

from agents.chat.ag_ui.place import Lane, Mark, Phase, Place
from agents.runs.steps import ModelStep, ToolStep

Events = Iterator[ag.BaseEvent]


def call_id(run_id: UUID, step: int) -> str:
    """Not the model's own id, which need not be unique beyond one reply."""
    return f"{run_id}-{step}"


@dataclass
class Voice:
    place: Place
    run_id: UUID
    lane: Lane = ()
    _step: int = 1  # that the model is on
    _heard: dict[Phase, int] = field(default_factory=dict)  # characters of that step
    _reports: dict[int, int] = field(default_factory=dict)  # of progress, by call
    _rounds: dict[int, int] = field(default_factory=dict)  # each model step's successor

    @property
    def subagent_id(self) -> str | None:
        return str(self.run_id) if self.lane else None

    def rewind(self) -> None:
        self._step, self._heard, self._reports = 1, {}, {}

    def think(self, text: str) -> Events:
        about = self._about(self._step, "reasoning")
        if self._advance(Phase.REASONING_OPENED):
            yield ag.ReasoningStartEvent(**about)
        if self._advance(Phase.THOUGHT_OPENED):
            yield ag.ReasoningMessageStartEvent(**about, role="reasoning")
        if new := self._untold(Phase.THOUGHT, text):
            yield ag.ReasoningMessageContentEvent(**about, delta=new)

    def say(self, text: str) -> Events:
        if self.place.mark(self.lane).step == self._step:
            yield from self._stop_thinking()
        about = self._about(self._step, "text")
        if self._advance(Phase.TEXT_OPENED):
            yield ag.TextMessageStartEvent(**about, role="assistant")
        if new := self._untold(Phase.TEXT, text):
            yield ag.TextMessageContentEvent(**about, delta=new)

    def end_step(self, step: ModelStep) -> Events:
        if self.place.mark(self.lane).step == step.number:
            yield from self.fall_silent()
        self.place.advance(self.lane, Mark(step.number, Phase.SPOKEN))
        self._rounds[step.number] = step.number + len(step.message.calls) + 1
        self._step, self._heard = self._rounds[step.number], {}

    def fall_silent(self) -> Events:
        yield from self._stop_thinking()
        step, phase, _ = self.place.mark(self.lane)
        if phase in (Phase.TEXT_OPENED, Phase.TEXT):
            self.place.advance(self.lane, Mark(step, Phase.SPOKEN))
            yield ag.TextMessageEndEvent(**self._about(step, "text"))

    def call(self, step: ToolStep) -> Events:
        # A resumed run's events begin with a call, which is how its step is known.
        asked_at = max(number for number in self._rounds if number < step.number)
        self._step = self._rounds[asked_at]
        about = self._about_call(step.number)
        if self._advance_call(step.number, Phase.CALL_OPENED):
            message_id = self._about(asked_at, "text")["message_id"]
            yield ag.ToolCallStartEvent(
                **about, tool_call_name=step.call.name, parent_message_id=message_id
            )
        if self._advance_call(step.number, Phase.ARGUMENTS):
            yield ag.ToolCallArgsEvent(**about, delta=step.call.arguments or "{}")
        if self._advance_call(step.number, Phase.CALL_CLOSED):
            yield ag.ToolCallEndEvent(**about)

    def report(self, number: int, progress: dict[str, Any]) -> Events:
        self._reports[number] = self._reports.get(number, 0) + 1
        if self._advance_call(number, Phase.PROGRESS, self._reports[number]):
            value = {key: value for key, value in progress.items() if value is not None}
            value["toolCallId"] = call_id(self.run_id, number)
            yield ag.CustomEvent(name="progress", value=value, subagent_run_id=self.subagent_id)

    def answer(self, step: ToolStep) -> Events:
        if self._advance_call(step.number, Phase.RESULT):
            yield ag.ToolCallResultEvent(
                **self._about(step.number, "result"),
                tool_call_id=call_id(self.run_id, step.number),
                content=step.result,
                role="tool",
                metadata={"status": step.status.value},
            )

    def _stop_thinking(self) -> Events:
        step, phase, _ = self.place.mark(self.lane)
        if phase in (Phase.THOUGHT_OPENED, Phase.THOUGHT):
            self.place.advance(self.lane, Mark(step, Phase.THOUGHT_CLOSED))
            yield ag.ReasoningMessageEndEvent(**self._about(step, "reasoning"))
        if Phase.REASONING_OPENED <= phase < Phase.REASONING_CLOSED:
            self.place.advance(self.lane, Mark(step, Phase.REASONING_CLOSED))
            yield ag.ReasoningEndEvent(**self._about(step, "reasoning"))

    def _untold(self, phase: Phase, text: str) -> str:
        before, mark = self._heard.get(phase, 0), self.place.mark(self.lane)
        told = mark.amount if (mark.step, mark.phase) == (self._step, phase) else 0
        self._heard[phase] = before + len(text)
        return text[max(0, told - before) :] if self._advance(phase, self._heard[phase]) else ""

    def _advance(self, phase: Phase, amount: int = 0) -> bool:
        return self.place.advance(self.lane, Mark(self._step, phase, amount))

    def _advance_call(self, number: int, phase: Phase, amount: int = 0) -> bool:
        return self.place.advance((*self.lane, number), Mark(0, phase, amount))

    def _about(self, step: int, kind: str) -> dict[str, Any]:
        return {"message_id": f"{self.run_id}-{step}-{kind}", "subagent_run_id": self.subagent_id}

    def _about_call(self, number: int) -> dict[str, Any]:
        return {"tool_call_id": call_id(self.run_id, number), "subagent_run_id": self.subagent_id}
