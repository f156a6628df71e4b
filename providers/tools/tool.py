"""The one type behind everything that a model can call."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from enum import StrEnum

from core.accounts.caller import Caller
from providers.budget import RunBudget
from providers.messages import Json


class Mode(StrEnum):
    LIVE = "live"
    EVAL = "eval"
    REPLAY = "replay"


@dataclass(frozen=True, slots=True)
class CallContext:
    caller: Caller
    path: tuple[str, ...]  # the agents from the root of the tree down to the one that calls
    budget: RunBudget
    mode: Mode = Mode.LIVE


@dataclass(frozen=True, slots=True)
class Output:
    content: str
    is_error: bool = False
    was_cut: bool = False


@dataclass(frozen=True, slots=True)
class Suspension:
    """Instead of an answer: the run waits, and makes this call again when it is resumed."""

    reason: str


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    input_schema: Json
    run: Callable[[Json, CallContext], Awaitable[Output | Suspension]] = field(repr=False)
    server: str = ""  # empty for a built-in tool
    read_only: bool = False
