"""Who pays for a model call. The gateway tells an account of each; a higher floor keeps them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal
from uuid import UUID, uuid4

from core.accounts.caller import Caller
from core.errors import AppError
from providers.calls import Endpoint, Usage


class Purpose(StrEnum):
    RUN = "run"
    EVAL = "eval"  # judges too
    REPLAY = "replay"
    UPKEEP = "upkeep"  # summaries and memories
    SEARCH = "search"
    INDEXING = "indexing"
    TEST = "test"


class Outcome(StrEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"  # its process died


@dataclass(frozen=True, slots=True)
class Call:
    """One attempt."""

    endpoint: Endpoint
    kind: Literal["chat", "embedding"]
    estimate: Usage  # of its input, priced
    most_input_tokens: Callable[[], int]  # it reads the whole request, so only a budget asks
    max_tokens: int = 0
    id: UUID = field(default_factory=uuid4)


class Unaffordable(AppError):
    """A budget refuses the call. It says nothing about the model, or about others' calls."""

    status = 429
    code = "insufficient_quota"


class UnknownPrice(Unaffordable):
    status = 409
    code = "unknown_price"


class Account:
    """This one keeps no record, and refuses nothing."""

    async def admit(self, call: Call) -> None:
        """Just before it is sent. Unless this raises Unaffordable, `settle` follows."""

    async def settle(self, call: Call, usage: Usage, outcome: Outcome) -> None:
        pass


UNRECORDED = Account()

Opener = Callable[[Caller | None, Purpose], Account]
_OPENERS: list[Opener] = []


def keep_accounts_with(opener: Opener) -> None:
    _OPENERS.append(opener)


def account_of(caller: Caller | None, purpose: Purpose) -> Account:
    """For calls outside a run. With no caller, they are the installation's own."""
    return _OPENERS[-1](caller, purpose)
