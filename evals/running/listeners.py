"""How other parts take part in an eval run."""

from collections.abc import Callable

from core.accounts.caller import Caller
from evals.models import EvalRun, Suite

Refresher = Callable[[Caller, Suite], None]
Listener = Callable[[EvalRun], None]

_REFRESHERS: list[Refresher] = []
_LISTENERS: list[Listener] = []


def before_cases_are_taken(refresher: Refresher) -> Refresher:
    """Registers `refresher(caller, suite)`, for suites that follow a dataset.

    It is called in the job, outside any transaction. An AppError fails the run.
    """
    _REFRESHERS.append(refresher)
    return refresher


def when_ended(listener: Listener) -> Listener:
    """Registers `listener(eval_run)`, called in the transaction that finishes or fails a run.

    A cancelled run has failed with the code `cancelled`. One that is resumed ends again.
    """
    _LISTENERS.append(listener)
    return listener


def refresh_cases(caller: Caller, suite: Suite) -> None:
    for refresher in _REFRESHERS if suite.dataset else ():
        refresher(caller, suite)


def announce_end(eval_run: EvalRun) -> None:
    for listener in _LISTENERS:
        listener(eval_run)
