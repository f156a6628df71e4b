"""A namespace's block, as one of its agents would see it in a turn with the person who asks."""

from dataclasses import dataclass
from typing import Any

from asgiref.sync import async_to_sync
from django.db.models import Exists, OuterRef

from agents.models import Revision
from agents.runs.preview import imagine_turn
from agents.runs.serving import DRAFT
from agents.runs.state.carried import block_for, shortfalls
from agents.services.uses import agents_using
from core.accounts.caller import Caller
from core.errors import Conflict, Invalid
from knowledge.state import keeper
from knowledge.state.models import Namespace
from knowledge.state.results import SqlError
from knowledge.state.services import require_use
from knowledge.state.showing import installation_budget, read_block
from providers.calls import Note

MAX_OFFERED = 20


@dataclass(frozen=True, slots=True)
class Seen:
    text: str
    notes: list[Note]


def block_seen(caller: Caller, namespace: Namespace, agent: str | None = None) -> Seen:
    """With no agent, the budget is the installation's and nobody is calling."""
    require_use(caller, namespace)
    keeper.require_on()
    if not agent:
        budget = installation_budget()
        try:
            block = async_to_sync(read_block)(namespace, budget)
        except SqlError as error:
            raise Conflict(error.message, code=error.code) from error
        return Seen(block.text, [*shortfalls(block, budget)])
    turn = imagine_turn(caller, agent, "")
    if not (state := turn.agent.spec.state) or state.namespace_id != namespace.pk:
        raise Invalid(f"{agent} does not keep its state in {namespace}.", field="agent")
    return Seen(*async_to_sync(block_for)(turn))


def onlookers(caller: Caller, namespace: Namespace) -> list[str]:
    """The agents that `block_seen` takes, each as it is served or else as its draft."""
    working: Any = agents_using(namespace).visible_to(caller).filter(archived_at=None, enabled=True)
    served = Revision.objects.filter(agent=OuterRef("id"), number=OuterRef("published"))
    elsewhere = served.exclude(spec__contains={"state": {"namespace_id": namespace.pk}})
    found = working.with_editable(caller).annotate(only_draft=Exists(elsewhere)).order_by("name")
    offered = found.exclude(only_draft=True, editable=False).values_list("name", "only_draft")
    return [f"{name}@{DRAFT}" if only_draft else name for name, only_draft in offered[:MAX_OFFERED]]
