"""Decides what a run does next. Everything here happens under the lock of the run's row."""

from uuid import UUID

from django.utils import timezone

from agents.workflows.document.graph import Step
from agents.workflows.engine import fanning
from agents.workflows.engine.queueing import queue_next_attempt, wake
from agents.workflows.engine.results import ENDING_FIELDS, as_json, end_row, problem_of, set_result
from agents.workflows.engine.scope import scope_of
from agents.workflows.engine.signals import run_ended
from agents.workflows.expressions.conditions import holds
from agents.workflows.expressions.templates import render
from agents.workflows.models.run import UNFINISHED, Status, StepRun, WorkflowRun
from core.errors import AppError


def locked_run(run_id: UUID) -> WorkflowRun | None:
    """Lock it before any of its steps, their attempts or their jobs."""
    runs = WorkflowRun.objects.select_related("version").defer("input_json", "version__source")
    return runs.select_for_update(no_key=True, of=["self"]).filter(id=run_id).first()


def advance(run: WorkflowRun) -> None:
    """Starts or skips each step whose needs have ended, and ends the run after the last."""
    rows = {row.name: row for row in run.steps.defer("input", "result_json")}
    steps = list(run.version.graph.steps.values())
    while ready := [step for step in steps if _is_ready(step, rows)]:
        for step in ready:
            _open(run, step, rows[step.id], [rows[name] for name in step.needs])
    if any(row.status in UNFINISHED for row in rows.values()):
        _show(run, is_running=any(row.status == Status.RUNNING for row in rows.values()))
    elif failed := next((row for row in rows.values() if row.status == Status.FAILED), None):
        message = f"The step “{failed.name}” failed. {failed.error['message']}"
        end_run(run, Status.FAILED, AppError(message, code=failed.error["code"]))
    else:
        _succeed(run, rows[steps[-1].id])


def show_waiting(run: WorkflowRun) -> None:
    """A run waits while all that it has begun does."""
    _show(run, is_running=run.step_runs.filter(status=Status.RUNNING).exists())


def _show(run: WorkflowRun, *, is_running: bool) -> None:
    status = Status.RUNNING if is_running else Status.WAITING
    if run.status != status:
        run.status = status
        run.save(update_fields=["status"])


def end_run(run: WorkflowRun, status: Status, error: AppError | None = None) -> None:
    run.status, run.finished_at = status, timezone.now()
    run.error = problem_of(error) if error else None
    run.save(update_fields=ENDING_FIELDS)
    run_ended.send(WorkflowRun, run=run)
    if run.parent:
        wake(run.parent)


def _is_ready(step: Step, rows: dict[str, StepRun]) -> bool:
    return rows[step.id].status == Status.PENDING and not any(
        rows[name].status in UNFINISHED for name in step.needs
    )


def _open(run: WorkflowRun, step: Step, row: StepRun, needed: list[StepRun]) -> None:
    try:
        if reason := _reason_to_skip(run, step, needed):
            row.skipped_because = reason
            end_row(row, Status.SKIPPED)
            return
        row.status, row.started_at = Status.RUNNING, timezone.now()
        row.save(update_fields=["status", "started_at"])
        if step.for_each is None:
            queue_next_attempt(row)
        else:
            fanning.fan_out(run, step, row)
    except AppError as error:
        end_row(row, Status.FAILED, error)


def _reason_to_skip(run: WorkflowRun, step: Step, needed: list[StepRun]) -> str:
    if any(row.status == Status.FAILED or row.skipped_because == "failure" for row in needed):
        return "failure"
    # One branch that was taken is enough, so that a step can join an if and its else.
    if needed and all(row.status == Status.SKIPPED for row in needed):
        return "condition"
    if not holds(step.condition, scope_of(run)):
        return "condition"
    return ""


def _succeed(run: WorkflowRun, last: StepRun) -> None:
    try:
        if (output := run.version.graph.output) is None:
            run.result_json, run.artifact_id = last.result_json, last.artifact_id
        else:
            set_result(run, as_json(render(output, scope_of(run))))
    except AppError as error:
        end_run(run, Status.FAILED, AppError(error.message, code=error.code, field="output"))
    else:
        end_run(run, Status.SUCCEEDED)
