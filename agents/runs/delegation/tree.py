"""A stored run with all that ran below it."""

from collections import defaultdict
from collections.abc import Iterator
from uuid import UUID

from agents.runs.models import Run
from agents.runs.steps import ToolStep


def tree_of(run: Run) -> list[Run]:
    """The run, and then its descendants in the order of their calls. It checks no rights."""
    if not any(isinstance(step, ToolStep) and step.agent for step in run.steps):
        return [run]
    children: dict[UUID | None, list[Run]] = defaultdict(list)
    relatives = Run.objects.filter(root=run.root_id or run.id).order_by("parent_step")
    for each in relatives.prefetch_related("stored_steps"):
        children[each.parent_id].append(each)

    def walk(top: Run) -> Iterator[Run]:
        yield top
        for child in children[top.id]:
            yield from walk(child)

    return list(walk(run))


def calls_in(tree: list[Run]) -> list[ToolStep]:
    """Those that were made."""
    steps = [step for run in tree for step in run.steps]
    return [step for step in steps if isinstance(step, ToolStep) and step.was_made]


def called_tools(tree: list[Run]) -> list[str]:
    calls = calls_in(tree)
    here = [call.tool for call in calls if call.tool and not call.agent]
    remote = [tool for call in calls if call.reached for tool in call.reached.tools]
    return list(dict.fromkeys([*here, *remote]))


def called_agents(tree: list[Run]) -> list[str]:
    """Those that ran here, and those that were asked in another deployment."""
    remote = [
        agent
        for call in calls_in(tree)
        if call.agent and call.server
        for agent in (call.reached.agents if call.reached else [call.agent])
    ]
    return list(dict.fromkeys([*(run.agent_name for run in tree[1:]), *remote]))
