"""What a run tells its doors, which translate these and add no behaviour."""

from dataclasses import dataclass
from typing import Literal

from agents.runs.steps import ModelStep, ToolStep
from providers.calls import Accepted, Note, ReasoningDelta, TextDelta, Usage
from providers.messages import Json


@dataclass(frozen=True, slots=True)
class CallsSent:
    """Comes before any of the calls is made, so that each can be stored first."""

    steps: tuple[ToolStep, ...]


@dataclass(frozen=True, slots=True)
class PassagesShown:
    """The question went to the model with passages, which are stored as the run's citations."""


@dataclass(frozen=True, slots=True)
class Failure:
    code: str
    message: str
    http_status: int = 500
    retryable: bool = False


@dataclass(frozen=True, slots=True)
class RunEnded:
    """The last event. What it says has been committed."""

    status: Literal["waiting", "succeeded", "failed", "cancelled", "interrupted"]
    text: str
    usage: Usage
    error: Failure | None = None
    output: Json | None = None  # of a run that succeeded under a contract; `text` is its JSON
    has_action: bool = False  # a chained action was queued with it


# A step is an event too: it is sent when it has finished, or begun to wait.
LoopEvent = Accepted | TextDelta | ReasoningDelta | Note | ModelStep | CallsSent | ToolStep
RunEvent = LoopEvent | PassagesShown | RunEnded
