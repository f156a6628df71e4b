"""Workflows, as an agent's chained action."""

from typing import Any

from django.db.models import Exists, Model, OuterRef, Q, QuerySet

from agents.chaining import ChainedWork, chained_work
from agents.models import ActionKind, Agent, Revision
from agents.runs.models import Run
from agents.workflows.engine.starting import start_run
from agents.workflows.models.run import Attempt, WorkflowRun
from agents.workflows.models.workflow import Workflow
from core.accounts.caller import Caller
from core.errors import NotFound
from core.writes import hidden_use


@chained_work
class ChainedWorkflows(ChainedWork):
    kind = ActionKind.WORKFLOW

    def targets_for(self, caller: Caller) -> QuerySet[Workflow]:
        return Workflow.objects.visible_to(caller)

    def start(self, caller: Caller, agent: Agent, target: str, event: dict[str, Any]) -> str:
        # Its owner's rights too, or a stranger could take the name of one that was deleted.
        if not (workflow := self.targets_for(agent.owner.caller).filter(name=target).first()):
            raise NotFound(f"There is no workflow “{target}” that the agent's owner may start.")
        depth, started_by = _depth_below(event["run"]), f"action of {agent}"
        return str(start_run(caller, workflow, event, started_by=started_by, depth=depth).id)


def _depth_below(run_id: str) -> int:
    """If the agent ran as a step, this nests. Otherwise the two could start each other for ever."""
    root_id = Run.objects.values_list("root_id", flat=True).get(id=run_id) or run_id
    attempts = Attempt.objects.filter(started__contains={"agent_run": str(root_id)})
    above = WorkflowRun.objects.filter(id__in=attempts.values("run_id")).first()
    return above.depth + 1 if above else 0


@hidden_use
def _by_chained_actions(row: Model) -> str | None:
    if not isinstance(row, Workflow):
        return None
    published = Revision.objects.filter(
        agent=OuterRef("id"),
        number=OuterRef("published"),
        spec__contains={"chained_action": {"kind": ActionKind.WORKFLOW, "target": row.name}},
    )
    in_draft = Q(action_kind=ActionKind.WORKFLOW, action_target=row.name)
    count = Agent.objects.filter(in_draft | Exists(published)).count()
    return f"the chained action of {count} agent{'s' * (count > 1)}" if count else None
