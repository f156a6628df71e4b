"""Turns a run's events into AG-UI's. It may hear the run any number of times, and tells it once.

Each method moves the place just before it yields an event, so that the place is that event's id.
"""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from ag_ui import core as ag
from ag_ui.encoder import EventEncoder

from agents.chat.ag_ui import endings
from agents.chat.ag_ui.place import Lane, Mark, Phase, Place, Stage
from agents.chat.ag_ui.stored import Record
from agents.chat.ag_ui.voice import Events, Voice, call_id
from agents.runs.events import CallsSent, ChildEvent, RunEnded, RunEvent, ToolProgress
from agents.runs.steps import ModelStep, ToolStep
from providers.calls import Note, ReasoningDelta, TextDelta

_encode = EventEncoder().encode


class Teller:
    def __init__(self, place: Place, thread_id: str, run_id: str | None = None) -> None:
        self.place = place
        self._names: dict[str, Any] = {
            "thread_id": thread_id,
            "run_id": run_id or str(place.run_id),
        }
        self._voices: dict[Lane, Voice] = {(): Voice(place, place.run_id)}
        self._notes: dict[Note, int] = {}

    def written(self, events: Events) -> str:
        return "".join(f"id: {self.place}\n{_encode(event)}" for event in events)

    def start(self) -> Events:
        if self.place.stage == Stage.NEW:
            self.place.stage = Stage.STARTED
            yield ag.RunStartedEvent(**self._names)

    def hear(self, event: RunEvent) -> Events:
        return self._tell(self._voices[()], event)

    def catch_up(self, events: Iterable[RunEvent]) -> Events:
        self.rewind()
        for event in events:
            yield from self.hear(event)

    def rewind(self) -> None:
        """What it hears next is the run from its beginning, or from where it was resumed."""
        for voice in self._voices.values():
            voice.rewind()

    def end(self, ending: RunEnded, record: Record) -> Events:
        is_waiting = ending.status == "waiting"
        for voice in self._within(()):
            yield from voice.fall_silent()
            if not is_waiting:
                yield from self._end_child(voice, None)
            elif self._leave(voice, Phase.CHILD_SUSPENDED):
                yield endings.child_suspended(str(voice.run_id), record)
        if record.cited and not is_waiting and self.place.stage < Stage.CITED:
            self.place.stage = Stage.CITED
            yield endings.citations(record.cited)
        self.place.stage = Stage.SUSPENDED if is_waiting else Stage.OVER
        self.place.approvals = len(record.approvals)
        yield endings.last_event(ending, record, self._names)

    def _tell(self, voice: Voice, event: RunEvent) -> Events:
        match event:
            case TextDelta(text) if text:
                yield from voice.say(text)
            case ReasoningDelta(text) if text:
                yield from voice.think(text)
            case ModelStep():
                yield from voice.end_step(event)
            case CallsSent(steps):
                for step in steps:
                    yield from voice.call(step)
            case ToolProgress(step, done, total, message):
                yield from voice.report(step, {"done": done, "total": total, "message": message})
            case ToolStep() if event.has_result:
                for child in self._within((*voice.lane, event.number)):
                    yield from self._end_child(child, None)
                yield from voice.answer(event)
            case ChildEvent():
                yield from self._tell_of_child(voice, event)
            case Note() if not voice.lane:  # a child's come again from above, under its name
                yield from self._note(event)
            case RunEnded() if event.status != "waiting":
                for child in self._within(voice.lane):
                    yield from self._end_child(child, event if child is voice else None)

    def _tell_of_child(self, parent: Voice, told: ChildEvent) -> Events:
        lane = (*parent.lane, told.step, 0)
        child = self._voices.setdefault(lane, Voice(self.place, told.run_id, lane))
        if self.place.advance((*lane, 0), Mark(0, Phase.CHILD_STARTED)):
            yield ag.SubagentStartedEvent(
                subagent_run_id=str(told.run_id),
                name=told.agent,
                parent_subagent_run_id=parent.subagent_id,
                parent_tool_call_id=call_id(parent.run_id, told.step),
            )
        yield from self._tell(child, told.event)

    def _end_child(self, child: Voice, ending: RunEnded | None) -> Events:
        yield from child.fall_silent()
        if self._leave(child, Phase.CHILD_ENDED):
            yield endings.child_ended(str(child.run_id), ending)

    def _leave(self, child: Voice, phase: Phase) -> bool:
        lane = (*child.lane, 0)
        is_active = self.place.mark(lane).phase == Phase.CHILD_STARTED
        return is_active and self.place.advance(lane, Mark(0, phase))

    def _note(self, note: Note) -> Events:
        number = self._notes.setdefault(note, len(self._notes) + 1)
        if number > self.place.notes:
            self.place.notes = number
            yield ag.CustomEvent(name="note", value=asdict(note))

    def _within(self, lane: Lane) -> list[Voice]:
        """The deepest first."""
        found = [each for each in self._voices if each[: len(lane)] == lane]
        return [self._voices[each] for each in sorted(found, key=lambda each: (-len(each), each))]
