"""A sub-agent runs at the revision that it serves, which its parent's gate cannot hold still."""

from typing import Any

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce

from agents.models import Agent, Revision
from core.accounts.caller import Caller
from providers.calls import Note


def warnings_about(caller: Caller, revision: Revision) -> list[Note]:
    """One for each unpublished agent below it, at any depth."""
    direct = _children(revision.spec)
    seen, level, names = {revision.agent_id}, direct, []
    while level := level - seen:
        seen |= level
        agents = list(_with_served_spec(caller).filter(id__in=level))
        names += [
            f"The sub-agent {agent}" if agent.editable or agent.id in direct else "A deeper agent"
            for agent in agents
            if agent.published is None
        ]
        level = {id for agent in agents for id in _children(agent.served_spec)}
    danger = "has nothing published, so each edit to it reaches callers without passing this gate."
    return [Note("unpublished_sub_agent", f"{name} {danger}") for name in dict.fromkeys(names)]


def _with_served_spec(caller: Caller) -> Any:
    revisions = Revision.objects.filter(
        agent=OuterRef("id"), number__lte=Coalesce(OuterRef("published"), "number")
    )
    served = Subquery(revisions.values("spec")[:1])
    return Agent.objects.with_editable(caller).annotate(served_spec=served)


def _children(spec: dict[str, Any]) -> set[int]:
    return {child["id"] for child in spec.get("sub_agents", ())}
