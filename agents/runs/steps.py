"""What a run stores as it goes. From these and its context, a run can be picked up again.

They are stored as JSON, so a field may be added with a default but never renamed.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from agents.contract.answers import correction_for
from agents.runs.memories.shown import Recalled, as_remembered
from knowledge.evidence import Passage, as_evidence
from providers.calls import Usage
from providers.messages import Image, Message, PrivateText, Text, ToolCall, ToolResult, ToolSchema
from providers.tools.tool import Output, Reached, Source

NO_RESULT = "The call was interrupted, and whether it took effect is unknown."
CALLS_WITH_IMAGES = 4  # the latest; earlier ones keep their markers


@dataclass(frozen=True, slots=True)
class Context:
    """Everything that the model is shown before the first step."""

    system: str
    messages: tuple[Message, ...]
    tools: tuple[ToolSchema, ...] = ()
    passages: tuple[Passage, ...] = ()
    skills: dict[str, int] = field(default_factory=dict)  # the ids of those that it may hold
    memories: tuple[Recalled, ...] = ()
    state: str = ""  # the block

    @property
    def opening(self) -> tuple[Message, ...]:
        """The messages, with passages, memories and state ahead of the question in the last one."""
        found = [Text(as_evidence(self.passages))] if self.passages else []
        if self.memories:
            found.append(PrivateText(as_remembered(self.memories)))
        if self.state:
            found.append(Text(self.state))
        if not found:
            return self.messages
        *earlier, last = self.messages
        return (*earlier, replace(last, parts=(*found, *last.parts)))


@dataclass(frozen=True, slots=True)
class Evidence(Output):
    """A result whose passages the model is shown, but whose step stores only their ids."""

    passages: tuple[Passage, ...] = ()


@dataclass(frozen=True, slots=True)
class ModelStep:
    number: int
    message: Message
    usage: Usage
    started_at: datetime
    finished_at: datetime
    output: str | None = None  # under a contract: the valid JSON, or empty if this is no answer
    problems: tuple[str, ...] = ()  # how it breaks the contract, which the model is then told
    kind: Literal["model"] = "model"

    @property
    def said(self) -> str:
        """What the caller is told of it."""
        return self.message.text if self.output is None else self.output


class CallStatus(StrEnum):
    SENT = "sent"
    WAITING = "waiting"
    SUCCEEDED = "succeeded"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class ToolStep:
    number: int
    call: ToolCall
    server: str
    tool: str  # its own name, or empty if the model named no tool on offer
    status: CallStatus
    started_at: datetime
    finished_at: datetime | None = None
    result: str = ""
    passages: tuple[Passage, ...] = ()
    sources: tuple[Source, ...] | None = None
    images: tuple[Image, ...] = ()  # held only while the run goes on
    agent: str = ""  # if the tool is an agent
    reached: Reached | None = None  # if that agent is in another deployment
    was_made: bool = True  # False while it waits for approval, and if it was refused
    may_write: bool = True
    kind: Literal["tool"] = "tool"

    @property
    def has_result(self) -> bool:
        return self.status in (CallStatus.SUCCEEDED, CallStatus.FAILED)

    @property
    def shown_result(self) -> str:
        return as_evidence(self.passages) if self.passages else self.result

    def as_result(self) -> ToolResult:
        content = self.shown_result if self.has_result else NO_RESULT
        return ToolResult(self.call.id, content, is_error=self.status != CallStatus.SUCCEEDED)


Step = Annotated[ModelStep | ToolStep, Field(discriminator="kind")]


def messages_of(steps: Iterable[Step]) -> list[Message]:
    """The steps as the model is shown them, with every call answered."""
    by_number = {step.number: step for step in steps}
    drawing = [step for step in by_number.values() if isinstance(step, ToolStep) and step.images]
    drawing = drawing[-CALLS_WITH_IMAGES:]
    messages = []
    for step in by_number.values():
        if not isinstance(step, ModelStep):
            continue
        messages.append(step.message)
        if step.problems:
            messages.append(Message("user", (Text(correction_for(step.problems)),)))
        results = [
            answer.as_result()
            if isinstance(answer := by_number.get(number), ToolStep)
            else ToolResult(call.id, "The call was not made.", is_error=True)
            for number, call in enumerate(step.message.calls, start=step.number + 1)
        ]
        if results:
            messages.append(Message("tool", tuple(results)))
        if drawn := [each for each in drawing if 0 < each.number - step.number <= len(results)]:
            messages.append(_images_of(drawn))
    return messages


def _images_of(steps: Iterable[ToolStep]) -> Message:
    """As the user's, since most APIs take no image in a tool's result."""
    parts: list[Text | Image] = []
    for step in steps:
        parts += [Text(f"The tool {step.call.name} returned these images:"), *step.images]
    return Message("user", tuple(parts))
