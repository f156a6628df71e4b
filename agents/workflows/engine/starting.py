"""Begins a run. Every door comes through here."""

import json
from typing import Any

from django.db import transaction

from agents.workflows.engine.advancing import advance
from agents.workflows.engine.results import as_json
from agents.workflows.models.run import Attempt, StepRun, WorkflowRun
from agents.workflows.models.workflow import Workflow
from core import idempotency
from core.accounts.caller import Caller
from core.errors import Conflict, NotFound

MAX_DEPTH = 5


@transaction.atomic
def start_run(
    caller: Caller,
    workflow: Workflow,
    input: Any,
    *,
    started_by: str = "api",
    idempotency_key: str = "",
    parent: Attempt | None = None,
    depth: int = 0,
) -> WorkflowRun:
    """Of the newest version. `parent` is woken when the run ends, and decides its depth."""
    if not Workflow.objects.visible_to(caller).filter(id=workflow.id).exists():
        raise NotFound(f"There is no workflow “{workflow.name}”.")
    input_json = as_json(input)
    if idempotency_key and (earlier := _started_before(caller, workflow, idempotency_key)):
        if earlier.input != json.loads(input_json):
            raise idempotency.KeyReused
        return earlier
    if parent:
        depth = WorkflowRun.objects.values_list("depth", flat=True).get(id=parent.run_id) + 1
    if depth > MAX_DEPTH:
        raise Conflict(f"Workflows may start workflows {MAX_DEPTH} deep at most.", code="too_deep")
    run = WorkflowRun.objects.create(
        workflow=workflow,
        version=workflow.versions.latest("number"),
        parent=parent,
        depth=depth,
        user_id=caller.user_id,
        token_id=caller.token_id,
        started_by=started_by,
        idempotency_key=idempotency_key,
        input_json=input_json,
    )
    StepRun.objects.bulk_create(StepRun(run=run, name=id) for id in run.version.graph.steps)
    advance(run)
    return run


def _started_before(caller: Caller, workflow: Workflow, key: str) -> WorkflowRun | None:
    idempotency.take_turn(f"workflow {workflow.id} start {caller.user_id}", key)
    return workflow.runs.filter(user_id=caller.user_id, idempotency_key=key).first()
