"""The kinds of job that apps register, each in its own `jobs.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from django.core.exceptions import ImproperlyConfigured
from django.db.models import Q
from django.utils.module_loading import autodiscover_modules

from core.accounts.caller import Caller

QUEUES = ("default", "indexing")  # each has a worker of its own

Hook = Callable[..., object]
Condition = Callable[[Caller], Q]


@dataclass(frozen=True, slots=True)
class JobKind:
    name: str
    work: Hook
    queue: str
    max_attempts: int
    on_give_up: Hook | None
    on_retry: Hook | None
    shown_if: Condition | None


KINDS: dict[str, JobKind] = {}


def job_kind(
    name: str,
    *,
    queue: str = "default",
    max_attempts: int = 5,
    on_give_up: Hook | None = None,
    on_retry: Hook | None = None,
    shown_if: Condition | None = None,
) -> Callable[[Hook], JobKind]:
    """Registers `work(job: RunningJob, **arguments)`, which must be harmless to run twice.

    `on_give_up(error, **arguments)` runs when the job fails for good or is cancelled, and
    `on_retry(**arguments)` when a person retries it, each in the transaction that records it.
    `shown_if(caller)` filters the jobs of this kind that their owner may still see.
    """
    if queue not in QUEUES:
        raise ImproperlyConfigured(f"No worker serves the queue “{queue}”.")

    def register(work: Hook) -> JobKind:
        if name in KINDS:
            raise ImproperlyConfigured(f"Two kinds of job are named “{name}”.")
        KINDS[name] = JobKind(name, work, queue, max_attempts, on_give_up, on_retry, shown_if)
        return KINDS[name]

    return register


def kind_named(name: str) -> JobKind | None:
    discover_kinds()
    return KINDS.get(name)


def conditions_for(caller: Caller) -> dict[str, Q]:
    """By kind, for those that have one."""
    discover_kinds()
    return {name: kind.shown_if(caller) for name, kind in KINDS.items() if kind.shown_if}


@cache
def discover_kinds() -> None:
    autodiscover_modules("jobs")
