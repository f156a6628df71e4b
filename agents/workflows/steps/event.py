"""What a handler or a database function is handed."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agents.workflows.engine.running import RunningStep


def event_of(step: "RunningStep") -> dict[str, Any]:
    return {
        "workflow": step.run.workflow.name,
        "run": str(step.run.id),
        "step": step.row.name,
        "user": step.caller.username,
        "idempotency_key": step.idempotency_key,
        "input": step.input,
    }
