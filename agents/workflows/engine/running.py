"""What a kind of step is handed."""

from collections.abc import Coroutine, Iterator, Mapping
from concurrent.futures import wait
from contextlib import contextmanager
from copy import deepcopy
from functools import cached_property
from typing import Any, TypeVar
from uuid import uuid5

from django.db import connection
from django.utils import timezone

from agents.runs.rights import by_same_token
from agents.runs.unattended import JOB_CHECK_SECONDS, submit
from agents.workflows.document.graph import Step
from agents.workflows.engine.results import shown
from agents.workflows.engine.scope import scope_of
from agents.workflows.expressions.templates import render
from agents.workflows.models.run import Attempt, AttemptQuerySet, StepRun, WorkflowRun
from agents.workflows.models.workflow import Workflow
from core.accounts.caller import Caller
from core.accounts.models import User
from core.errors import Forbidden
from core.jobs.running import RunningJob, Stopped, release_connection, worker_stopping
from providers.calls import Usage

T = TypeVar("T")


class RunningStep(RunningJob):
    """A job that is also over once its attempt is: cancelled, or past its deadline."""

    def __init__(self, job: RunningJob, row: StepRun, step: Step, attempt: Attempt) -> None:
        super().__init__(job._row)
        self.run: WorkflowRun = row.run
        self.row, self.attempt, self._step = row, attempt, step

    @cached_property
    def caller(self) -> Caller:
        """Whoever the run acts as, with the rights that they have now."""
        user = User.objects.filter(id=self.run.user_id, is_active=True).first()
        if user is None:
            raise Forbidden("The person whom this run acts as is deactivated.", code="access_lost")
        caller = by_same_token(user.caller, self.run.token_id)
        if not Workflow.objects.visible_to(caller).filter(id=self.run.workflow_id).exists():
            message = f"{caller.username} may no longer run this workflow."
            raise Forbidden(message, code="access_lost")
        return caller

    @cached_property
    def scope(self) -> Mapping[str, Any]:
        return scope_of(self.run, self.row)

    @cached_property
    def input(self) -> Any:
        return deepcopy(render(self._step.input, self.scope))

    @property
    def idempotency_key(self) -> str:
        """The same for every attempt at this step or item."""
        return str(uuid5(self.run.id, str(self.row)))

    @property
    def started(self) -> Mapping[str, Any]:
        return dict(self.attempt.started)

    @property
    def seconds_left(self) -> float:
        assert self.attempt.deadline  # only a waiting attempt has none
        return max(0, (self.attempt.deadline - timezone.now()).total_seconds())

    def remember(self, **started: Any) -> None:
        self._store(started=self.attempt.started | started)

    def begin_effect(self) -> None:
        """From here on, a crash or a timeout leaves the step in doubt. Not in a transaction."""
        assert not connection.in_atomic_block
        if worker_stopping.is_set() or not self.seconds_left:
            raise Stopped
        self._store(is_sending=True)

    def show_input(self, value: Any) -> None:
        StepRun.objects.filter(id=self.row.id).update(input=shown(value))

    def record_usage(self, usage: Usage) -> None:
        self.attempt.record_usage(usage)

    def require_wanted(self, **progress: Any) -> None:
        try:
            self._renew(**progress)
            is_wanted = self.seconds_left and self._under_way().exists()
        finally:
            release_connection()
        # A worker that is asked to stop sees an effect through, rather than leave it in doubt.
        if not is_wanted or (worker_stopping.is_set() and not self.attempt.is_sending):
            raise Stopped

    @contextmanager
    def committing(self) -> Iterator[None]:
        """Commits only while the attempt is under way. Do not lock the run's row in it."""
        with super().committing():
            if not self._under_way().select_for_update(no_key=True).values_list("id"):
                raise Stopped
            yield

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        """Runs it on the worker's event loop, and cancels it if the attempt is over first."""
        release_connection()
        future = submit(work)
        try:
            while wait([future], min(JOB_CHECK_SECONDS, self.seconds_left)).not_done:
                self.require_wanted()
            return future.result()
        finally:
            future.cancel()

    def _store(self, **fields: Any) -> None:
        with super().committing():
            if not self._under_way().update(**fields):
                raise Stopped
        for name, value in fields.items():
            setattr(self.attempt, name, value)

    def _under_way(self) -> AttemptQuerySet:
        return Attempt.objects.under_way().filter(id=self.attempt.id, step_run__isnull=False)
