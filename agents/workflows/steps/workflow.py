"""`workflow`: runs another workflow, and takes its output."""

from typing import Any

from pydantic import Field

from agents.workflows.engine.attempts import CHECK_FIRST
from agents.workflows.engine.control import retry_run, stop_run
from agents.workflows.engine.running import RunningStep
from agents.workflows.engine.starting import MAX_DEPTH, start_run
from agents.workflows.kinds import InDoubt, Keys, Saving, StepFailed, StepKind, Wait, step_kind
from agents.workflows.models.run import UNDER_WAY, Attempt, AttemptQuerySet, Status, WorkflowRun
from agents.workflows.models.workflow import Workflow
from agents.workflows.steps.earlier import last_to_start, may_repeat
from agents.workflows.steps.naming import require_written_out
from agents.workflows.steps.readers import author_of, lineage
from core.errors import Conflict, Invalid, NotFound
from core.writes import hidden_use


class WorkflowKeys(Keys):
    workflow: str = Field(min_length=1)


@step_kind
class WorkflowStep(StepKind[WorkflowKeys]):
    name = "workflow"
    keys = WorkflowKeys

    def check(self, keys: WorkflowKeys, saving: Saving) -> None:
        require_written_out(keys.workflow, "workflow")
        named = Workflow.objects.visible_to(saving.caller).filter(name=keys.workflow)
        if keys.workflow != saving.workflow and not named.exists():
            raise Invalid(f"There is no workflow “{keys.workflow}”.", field="workflow")
        level = {keys.workflow}
        for _ in range(MAX_DEPTH):
            if saving.workflow in level:
                problem = f"That would be a cycle: {keys.workflow} leads back to this workflow."
                raise Invalid(problem, field="workflow")
            if not (level := _started_by(level)):
                return
        raise Invalid(f"Workflows may start workflows {MAX_DEPTH} deep at most.", field="workflow")

    def run(self, keys: WorkflowKeys, step: RunningStep) -> Any:
        if "workflow_run" not in step.started:
            with step.committing():
                step.remember(workflow_run=str((_go_on_with_last(step) or _start(keys, step)).id))
        if (child := _child_of(step.attempt)) is None:
            raise StepFailed("The run that it started has been deleted.", code="workflow_failed")
        _account_for(step.attempt, child)
        if child.status in UNDER_WAY:
            return Wait()
        if child.status != Status.SUCCEEDED:
            said = (child.error or {}).get("message", "")
            message = f"The run of {keys.workflow} ended as {child.status}. {said}"
            raise StepFailed(message.strip(), code="workflow_failed")
        return child.result

    def ready(self, waiting: AttemptQuerySet) -> AttemptQuerySet:
        """A child wakes its parent as it ends, but not as it is deleted."""
        return waiting.exclude(children__status__in=UNDER_WAY)

    def abandon(self, attempt: Attempt) -> None:
        if child := _child_of(attempt):
            stop_run(child, "The step that started it has ended.")
            _account_for(attempt, child)


@hidden_use
def _steps_that_start(row: Any) -> str | None:
    if not isinstance(row, Workflow):
        return None
    mentions = Workflow.objects.filter(versions__definition_json__contains=f'"{row.name}"')
    names = set(mentions.exclude(id=row.id).values_list("name", flat=True))
    return "another workflow" if row.name in _started_by(names) else None


def _started_by(names: set[str]) -> set[str]:
    workflows = Workflow.objects.filter(name__in=names)
    steps = (step for workflow in workflows for step in workflow.latest.graph.steps.values())
    return {step.own["workflow"] for step in steps if step.kind == WorkflowStep.name}


def _start(keys: WorkflowKeys, step: RunningStep) -> WorkflowRun:
    usable = Workflow.objects.visible_to(author_of(step.run))
    if not (workflow := usable.filter(name=keys.workflow).first()):
        raise NotFound(f"There is no workflow “{keys.workflow}” that this workflow may start.")
    if any(above.workflow_id == workflow.id for above in lineage(step.run)):
        message = f"{workflow} was not started, because that would be a cycle."
        raise Conflict(message, code="workflow_cycle")
    input = {} if step.input is None else step.input
    started_by = f"workflow {step.run.workflow}"
    return start_run(step.caller, workflow, input, started_by=started_by, parent=step.attempt)


def _go_on_with_last(step: RunningStep) -> WorkflowRun | None:
    """A new run would repeat the steps that an earlier attempt's run has finished."""
    earlier = last_to_start(step, "workflow_run")
    if earlier is None or (child := _child_of(earlier)) is None:
        return None
    WorkflowRun.objects.filter(id=child.id).update(parent=step.attempt)
    if child.can_retry:
        if not may_repeat(step, earlier):
            raise InDoubt(f"The run that the last attempt started was cut short. {CHECK_FIRST}")
        retry_run(step.caller, child)
    return child


def _child_of(attempt: Attempt) -> WorkflowRun | None:
    return WorkflowRun.objects.filter(id=attempt.started.get("workflow_run")).first()


def _account_for(attempt: Attempt, child: WorkflowRun) -> None:
    """Each attempt carries what the child has spent since that attempt began."""
    since = Attempt.objects.filter(run_id=child.id, started_at__gte=attempt.started_at)
    attempt.record_usage(since.usage())
