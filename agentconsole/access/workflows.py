"""Who can set off a step. Nesting and chaining add nobody: the caller must see each workflow."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from agentconsole.access.answers import Reason, Ways
from agentconsole.access.sharing import may_start
from agents.workflows.document.graph import Step
from agents.workflows.models.workflow import Workflow, WorkflowVersion
from core.accounts.caller import Caller


@dataclass(frozen=True, slots=True)
class Flow:
    """A workflow as a new run would take it."""

    version: WorkflowVersion

    @property
    def workflow(self) -> Workflow:
        return self.version.workflow

    @property
    def author(self) -> Caller:
        return (self.version.author or self.workflow.owner).caller

    def steps(self, kind: str) -> Iterator[Step]:
        return (step for step in self.version.graph.steps.values() if step.kind == kind)


def through_workflows(people: list[Caller], reaches_it: Callable[[Flow], bool]) -> Ways:
    newest = WorkflowVersion.objects.order_by("workflow_id", "-number").distinct("workflow_id")
    versions = newest.select_related("author", "workflow__owner", "workflow__organization")
    for flow in filter(reaches_it, map(Flow, versions)):
        reason = Reason("workflow", f"May start the workflow {flow.workflow}.")
        yield from ((person, reason) for person in people if may_start(person, flow.workflow))
