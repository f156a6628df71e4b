"""The runs that one question set going, as far as a reader may see them."""

from dataclasses import dataclass, field

from django.db.models import Q

from agents.runs.admin import figures
from agents.runs.admin.timeline import elapsed
from agents.runs.models import Run
from core.accounts.caller import Caller


@dataclass(slots=True)
class Branch:
    """Of a run that is not readable, only its agent's name and its status may be shown."""

    run: Run
    is_readable: bool
    parent: "Branch | None" = None
    children: list["Branch"] = field(default_factory=list)

    @property
    def top(self) -> "Branch":
        return self.parent.top if self.parent and self.parent.is_readable else self

    @property
    def duration(self) -> str:
        return figures.duration(elapsed(self.run))

    @property
    def cost(self) -> str:
        return figures.cost(self.run.cost_usd)


def branch_of(caller: Caller, run: Run) -> Branch:
    root_id = run.root_id or run.id
    runs = Run.objects.filter(Q(id=root_id) | Q(root=root_id))
    readable = set(runs.visible_to(caller).values_list("id", flat=True))
    rows = runs.defer("text", "context_json", "checkpoint").order_by("parent_step")
    branches = {row.id: Branch(row, row.id in readable) for row in rows}
    for branch in branches.values():
        if branch.run.parent_id:
            branch.parent = branches[branch.run.parent_id]
            branch.parent.children.append(branch)
    return branches[run.id]
