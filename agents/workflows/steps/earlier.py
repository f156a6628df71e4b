"""What an attempt has to know of those before it."""

from agents.workflows.engine.running import RunningStep
from agents.workflows.models.run import Attempt


def last_to_start(step: RunningStep, key: str) -> Attempt | None:
    before = step.row.attempt_rows.filter(number__lt=step.attempt.number, started__has_key=key)
    return before.order_by("number").last()


def may_repeat(step: RunningStep, earlier: Attempt) -> bool:
    """Whether the step says so, or a person has asked for a retry since `earlier`."""
    is_safe = step.run.version.graph.steps[step.row.name].safe_to_repeat
    return is_safe or earlier.number < step.attempt.number - step.row.retries_used
