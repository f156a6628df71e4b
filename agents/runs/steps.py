"""What a run stores as it goes. From these and its context, a run can be picked up again.

They are stored as JSON, so a field may be added with a default but never renamed.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from providers.calls import Usage
from providers.messages import Message, ToolCall, ToolResult, ToolSchema

NO_RESULT = "The call was interrupted, and whether it took effect is unknown."


@dataclass(frozen=True, slots=True)
class Context:
    """Everything that the model is shown before the first step."""

    system: str
    messages: tuple[Message, ...]
    tools: tuple[ToolSchema, ...] = ()


@dataclass(frozen=True, slots=True)
class ModelStep:
    number: int
    message: Message
    usage: Usage
    started_at: datetime
    finished_at: datetime
    kind: Literal["model"] = "model"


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
    kind: Literal["tool"] = "tool"

    @property
    def has_result(self) -> bool:
        return self.status in (CallStatus.SUCCEEDED, CallStatus.FAILED)

    def as_result(self) -> ToolResult:
        content = self.result if self.has_result else NO_RESULT
        return ToolResult(self.call.id, content, is_error=self.status != CallStatus.SUCCEEDED)


Step = Annotated[ModelStep | ToolStep, Field(discriminator="kind")]


def messages_of(steps: Iterable[Step]) -> list[Message]:
    """The steps as the model is shown them, with every call answered."""
    by_number = {step.number: step for step in steps}
    messages = []
    for step in by_number.values():
        if not isinstance(step, ModelStep):
            continue
        messages.append(step.message)
        results = [
            answer.as_result()
            if isinstance(answer := by_number.get(number), ToolStep)
            else ToolResult(call.id, "The call was not made.", is_error=True)
            for number, call in enumerate(step.message.calls, start=step.number + 1)
        ]
        if results:
            messages.append(Message("tool", tuple(results)))
    return messages
