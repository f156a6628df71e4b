"""The one type behind everything that a model can call."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from enum import StrEnum

from core.accounts.caller import Caller
from providers.budget import RunBudget
from providers.calls import Note
from providers.messages import Image, Json
from providers.pacing import UNPACED, Pacer


class Mode(StrEnum):
    LIVE = "live"
    EVAL = "eval"
    REPLAY = "replay"
    UPKEEP = "upkeep"  # a job's call about a conversation, such as for its summary


@dataclass(frozen=True, slots=True)
class Rehearsal:
    """What a whole tree of runs is told, besides its mode, when it is not live."""

    live_tools: frozenset[str] = frozenset()  # may write, and are really called all the same
    pacer: Pacer = UNPACED
    recorded: Callable[[int], "Output"] | None = None  # in a replay, each call's result, by step


def spellings(server: str, tool: str) -> set[str]:
    """The ways in which people name a tool."""
    return {tool, f"{server}.{tool}", f"{server}__{tool}"} if server else {tool}


@dataclass(frozen=True, slots=True)
class Progress:
    done: float
    total: float | None = None
    message: str = ""


@dataclass(frozen=True, slots=True)
class CallContext:
    caller: Caller
    path: tuple[str, ...]  # the agents from the root of the tree down to the one that calls
    budget: RunBudget
    mode: Mode = Mode.LIVE
    report: Callable[[Progress], None] = lambda progress: None  # tells whoever watches this call
    note: Callable[[Note], None] = lambda note: None  # for a call that may end with no result
    step: int = 0  # the call's number in its run
    call_id: str = ""  # as the model gave it
    is_resumed: bool = False  # it was made before, and suspended the run
    is_approved: bool = False
    max_result_chars: int | None = None  # if not the usual, which suits a model
    rehearsal: Rehearsal = field(default_factory=Rehearsal)


@dataclass(frozen=True, slots=True)
class Source:
    """Where a server says that a result came from."""

    title: str
    url: str | None = None


@dataclass(frozen=True, slots=True)
class Reached:
    """What another deployment says that it called, in answering one call."""

    agents: tuple[str, ...]
    tools: tuple[str, ...]


class Mishap(StrEnum):
    """A failure that is not the tool's own answer, so the same call may work later."""

    NOT_TAKEN = "not_taken"
    UNANSWERED = "unanswered"  # it may have taken effect

    @classmethod
    def of_status(cls, http_status: int) -> "Mishap | None":
        if http_status in (408, 429, 503):
            return cls.NOT_TAKEN
        return cls.UNANSWERED if http_status >= 500 else None


@dataclass(frozen=True, slots=True)
class Output:
    content: str
    is_error: bool = False
    notes: tuple[Note, ...] = ()
    sources: tuple[Source, ...] | None = None  # None unless the server emits citations
    images: tuple[Image, ...] = ()  # `content` has a marker for each
    reached: Reached | None = None
    was_made: bool = True  # False if the run itself refused the call
    mishap: Mishap | None = field(default=None, compare=False)
    structured: object = field(default=None, compare=False)  # what a server sent beside its text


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
    needs_approval: bool = False
    agent: str = ""  # the one that it asks, if that is what it does
    rehearses: bool = False  # in an eval, that agent holds back its own tools that may write
    seconds: float | None = None  # how long a call may take, if not the usual
    target: str = ""  # an operation's method and path
    checks_arguments: bool = False  # against its schema, so that invoke() need not
