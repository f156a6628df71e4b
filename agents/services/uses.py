"""Which agents use a shared row: in their rows now, or in the revision that is published."""

from dataclasses import dataclass
from typing import Any

from django.db.models import F, Model, Q

from agents.models import (
    Agent,
    CatalogBinding,
    FallbackLink,
    Prompt,
    Revision,
    Skill,
    SkillLink,
    SubAgentLink,
    ToolBinding,
)
from core.accounts.caller import Caller
from core.accounts.models import Organization
from core.errors import Conflict
from core.writes import hidden_use
from knowledge.catalog.models import Source
from knowledge.state.models import Namespace
from providers.models import LanguageModel, ModelConfig
from providers.tools.models import Server

SHARED_KINDS: list[type[Model]] = [
    ModelConfig,
    LanguageModel,
    Server,
    Skill,
    Prompt,
    Agent,
    Namespace,
    Source,
]
MAX_NAMED = 100
NONE = Q(pk__in=[])


@dataclass(frozen=True, slots=True)
class Use:
    id: int
    name: str
    only_published: bool  # its draft has let go of the row


@dataclass(frozen=True, slots=True)
class Uses:
    agents: list[Use]
    others: int  # those that the caller may not see, and any past MAX_NAMED

    @property
    def names(self) -> list[str]:
        return [use.name for use in self.agents]


def agents_using(row: Model) -> Any:
    in_draft, in_published = _conditions(row)
    return Agent.objects.filter(in_draft | in_published)


def uses_of(caller: Caller, row: Model, *, with_editable: bool = True) -> Uses:
    in_draft, in_published = _conditions(row)
    users = agents_using(row)
    if not with_editable:
        users = users.exclude(id__in=Agent.objects.editable_by(caller))
    if not (count := users.count()):
        return Uses([], 0)
    # What only a draft uses is its editors' business.
    told = Q(editable=True) | Q(published=None) | in_published
    named = users.visible_to(caller).with_editable(caller).filter(told)
    rows = list(named.values_list("id", "name", "editable")[:MAX_NAMED])
    drafts = set(users.filter(in_draft, id__in=[r[0] for r in rows]).values_list("id", flat=True))
    agents = [Use(id, name, editable and id not in drafts) for id, name, editable in rows]
    return Uses(agents, count - len(agents))


def require_no_parents(agent: Agent) -> None:
    """Before it is archived. Parents that are archived themselves lose nothing."""
    if count := agents_using(agent).filter(archived_at=None).exclude(id=agent.id).count():
        problem = f"{agent} is the summarizer or a sub-agent of {count} agent{'s' * (count > 1)}"
        raise Conflict(
            f"{problem}, in a draft or a published revision. Take it out of those first.",
            code="in_use",
        )


def require_sub_agents(agent: Agent) -> None:
    """Before it is restored, since they may have been archived after it."""
    published = agent.revisions.filter(number=agent.published or 0).first()
    spec = published.spec if published else {}
    held = [child["id"] for child in spec.get("sub_agents", ())]
    children = Agent.objects.filter(Q(parent_links__agent=agent) | Q(id__in=held))
    if child := children.exclude(archived_at=None).exclude(id=agent.id).first():
        raise Conflict(f"Its sub-agent {child} is archived. Restore that first.", code="gone")
    summarizers: list[Any] = [
        agent.summarizer_id,
        spec.get("context_policy", {}).get("summarizer_id"),
    ]
    if other := Agent.objects.filter(id__in=summarizers).exclude(archived_at=None).first():
        raise Conflict(f"Its summarizer {other} is archived. Restore that first.", code="gone")


@hidden_use
def _by_published_revisions(row: Model) -> str | None:
    """No foreign key guards these, because a revision holds its ids in JSON."""
    agents = Agent.objects.filter(_conditions(row)[1])
    count = (agents.exclude(id=row.id) if isinstance(row, Agent) else agents).count()
    return f"the published revision of {count} agent{'s' * (count > 1)}" if count else None


def _conditions(row: Model) -> tuple[Q, Q]:
    """On agents: that their rows use it, and that their published revision does."""
    match row:
        case ModelConfig():  # a revision holds a copy of its values
            return Q(config=row), NONE
        case LanguageModel():
            return (
                Q(config__model=row) | _linked(FallbackLink, model=row),
                _published({"model": {"id": row.id}}, {"fallbacks": [{"id": row.id}]}),
            )
        case Prompt():
            return Q(prompt=row), _published({"prompt": {"id": row.id}})
        case Server():
            held = {"server_id": row.id}
            return (
                _linked(ToolBinding, server=row) | Q(action_server=row),
                _published({"tools": [held]}, {"chained_action": held}),
            )
        case Organization():
            held = {"approvers_id": row.id}
            return _linked(ToolBinding, approvers=row), _published({"tools": [held]})
        case Skill():
            return _linked(SkillLink, skill=row), _published({"skills": [{"id": row.id}]})
        case Agent():
            return (
                _linked(SubAgentLink, sub_agent=row) | Q(summarizer=row),
                _published(
                    {"sub_agents": [{"id": row.id}]}, {"context_policy": {"summarizer_id": row.id}}
                ),
            )
        case Namespace():
            return Q(state_namespace=row), _published({"state": {"namespace_id": row.id}})
        case Source():
            held = {"source_id": row.id}
            return _linked(CatalogBinding, source=row), _published({"catalog": [held]})
    return NONE, NONE


def _linked(link: Any, **target: Model) -> Q:
    return Q(id__in=link.objects.filter(**target).values("agent_id"))


def _published(*parts: dict[str, Any]) -> Q:
    """With any of the parts. They are sought in the index, and not in each agent's revision."""
    holding = Q(*(("spec__contains", part) for part in parts), _connector=Q.OR)
    revisions = Revision.objects.filter(holding, number=F("agent__published"))
    return Q(id__in=revisions.values("agent_id"))
