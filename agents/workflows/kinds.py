"""The contract of a kind of step. To add one, write a module in `steps/` and list it there."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from django.core.exceptions import ImproperlyConfigured
from pydantic import BaseModel, ConfigDict

from core.accounts.caller import Caller
from core.errors import AppError

if TYPE_CHECKING:
    from agents.workflows.engine.running import RunningStep
    from agents.workflows.models.run import Attempt, AttemptQuerySet


class Keys(BaseModel):
    """What a step of one kind may say besides what every step may. Templates are not filled in.

    The editor makes a form of them, from their types, titles and descriptions.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)


K = TypeVar("K", bound=Keys)


@dataclass(frozen=True, slots=True)
class Saving:
    """The circumstances in which a step is checked."""

    caller: Caller
    workflow: str  # its name; a new one has no row yet
    organization_id: int | None
    input: Any  # the step's, as written


class StepFailed(AppError):
    """Final, like any AppError that lacks `retryable = True`."""

    status = 502
    code = "step_failed"


class Passing(StepFailed):
    """It did not work, and may next time. The step is tried again while it has retries."""

    retryable = True
    retry_after_seconds: float | None = None


class InDoubt(StepFailed):
    """It may have taken effect. Final, unless the step is `safe_to_repeat`."""

    code = "in_doubt"


@dataclass(frozen=True, slots=True)
class Wait:
    """Frees the worker. `run` is called again at `until`, when woken, or for no reason at all."""

    until: datetime | None = None


@dataclass(frozen=True, slots=True)
class InTransaction:
    """`work` gives the result. What it writes commits with the step's end, so is never in doubt."""

    work: Callable[[], Any]


class StepKind(Generic[K]):
    name: ClassVar[str]  # the key that makes a step one of this kind
    keys: type[K]  # has a field called `name`
    input_help: ClassVar[str | None] = "What the step is given."  # None if it takes no input
    # For a step that states none. It does not count the time that the step spends waiting.
    default_timeout_seconds: ClassVar[float] = 600

    def prepare(self, keys: K, caller: Caller) -> None:
        """Asks other machines what `check` has to know, since that may run under a lock."""

    def check(self, keys: K, saving: Saving) -> None:
        """Raises Invalid, with `field` the dotted path from the step, such as `http.url`."""

    def run(self, keys: K, step: "RunningStep") -> Any:
        """Returns the result as JSON values, or a Wait, or an InTransaction.

        One attempt may call it several times: after a Wait, and after a crash that left nothing in
        doubt. `step.started` has what the earlier calls remembered.
        """
        raise NotImplementedError

    def ready(self, waiting: "AttemptQuerySet") -> Iterable["Attempt"]:
        """Which of this kind's waiting attempts to wake. Beat asks every few seconds."""
        return ()

    def abandon(self, attempt: "Attempt") -> None:
        """Stops whatever `attempt.started` names that still goes on. The attempt did not succeed.

        It shares the transaction that ends the attempt, so it should only write rows.
        """


_KINDS: dict[str, StepKind[Any]] = {}
Registered = TypeVar("Registered", bound=type[StepKind[Any]])


def step_kind(kind: Registered) -> Registered:
    if kind.name in _KINDS:
        raise ImproperlyConfigured(f"Two kinds of step are named “{kind.name}”.")
    _KINDS[kind.name] = kind()
    return kind


def step_kinds() -> dict[str, StepKind[Any]]:
    import_module("agents.workflows.steps")
    return _KINDS
