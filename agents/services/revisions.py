"""Choosing the revision that callers get, and taking an agent's rows back to an earlier one."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from agents.document import AgentChanges
from agents.models import Agent, Revision, Skill
from agents.services.agents import save_agent
from agents.services.uses import agents_using
from agents.spec import AgentSpec, ModelSpec
from core.accounts.caller import Caller
from core.accounts.models import Organization
from core.errors import Conflict, Invalid, NotFound
from core.parsing import parse_as
from core.text import storable
from core.writes import configuring
from knowledge.catalog.models import Source
from knowledge.state.models import Namespace
from providers.messages import Json
from providers.models import LanguageModel
from providers.tools.models import Server

# The parts of a spec that a document writes in just the same way.
PLAIN_KEYS = {
    *("summary", "settings", "output_schema", "audience", "category", "tags", "extracts"),
    *("scopes", "retrieval", "memory", "limits"),
}


@dataclass(frozen=True, slots=True)
class Publishing:
    caller: Caller
    agent: Agent
    revision: int | None  # None: always the newest
    override_reason: str = ""  # an admin's, for going against a rule


Rule = Callable[[Publishing], None]
_RULES: list[Rule] = []
_Seen = dict[tuple[Any, int | None], Any]  # by kind and id, the row if the caller may see it


def publishing_rule(rule: Rule) -> Rule:
    """Registers a function that may refuse, with an AppError, to change what callers get."""
    _RULES.append(rule)
    return rule


def find_revision(agent: Agent, number: int | None) -> Revision:
    """None is the newest."""
    revisions = agent.revisions.all() if number is None else agent.revisions.filter(number=number)
    if revision := revisions.first():
        return revision
    raise NotFound(f"{agent} has no revision {number}.")


def publish_agent(
    caller: Caller, agent: Agent, number: int | None, reason: str = "", *, override: bool = False
) -> None:
    """Callers get this revision, or with None the one that is now the newest, until the next."""
    with configuring(caller, reason):
        agent.require_editor(caller)
        override_reason = _justified(caller, reason) if override else ""
        _serve(caller, agent, find_revision(agent, number), override_reason)


@contextmanager
def publishing_many(caller: Caller, agents: Collection[Agent]) -> Iterator[Callable[[Agent], None]]:
    """Gives a function that publishes the newest revision of one of `agents`.

    It is `publish_agent`, with what they share looked up once. None may be edited meanwhile.
    """
    with configuring(caller):
        editable = Agent.objects.editable_by(caller).filter(id__in=[each.id for each in agents])
        revisions = Revision.objects.filter(agent__in=editable).order_by("agent_id", "-number")
        newest = {each.agent_id: each for each in revisions.distinct("agent_id")}
        seen: _Seen = {}

        def publish(agent: Agent) -> None:
            if agent.id not in newest:
                agent.require_editor(caller)
            _serve(caller, agent, newest[agent.id], seen=seen)

        yield publish


def unpublish_agent(caller: Caller, agent: Agent, reason: str = "") -> None:
    """Callers get the newest revision again, and every later one as it is saved."""
    with configuring(caller, reason):
        agent.require_editor(caller)
        _serve(caller, agent, None)


def _justified(caller: Caller, reason: str) -> str:
    caller.require_admin("override a gate")
    if reason := storable(reason).strip():
        return reason
    raise Invalid("Say why the gate is overridden.", field="reason")


def _serve(
    caller: Caller,
    agent: Agent,
    revision: Revision | None,
    override_reason: str = "",
    seen: _Seen | None = None,
) -> None:
    """The one place that changes `published`, and so the place for any rule about doing so."""
    if revision:
        names = _Names(caller, agent, takes_namesakes=False, seen=seen)
        _keys_of(AgentSpec.model_validate(revision.spec), names)
        names.require_all(f"Revision {revision.number} cannot be published")
    number = revision.number if revision else None
    for rule in _RULES:
        rule(Publishing(caller, agent, number, override_reason))
    agent.published = number
    agent.save(update_fields=["published"])


def roll_back_agent(caller: Caller, agent: Agent, number: int, reason: str = "") -> Agent:
    """Makes one new revision. Shared rows stay as they are, and so does what is published."""
    with configuring(caller, reason.strip() or f"Rolled back to revision {number}."):
        agent.require_editor(caller)
        refusal = f"Revision {number} cannot be restored"
        names = _Names(caller, agent, takes_namesakes=True)
        keys = _keys_of(AgentSpec.model_validate(find_revision(agent, number).spec), names)
        names.require_all(refusal)
        try:
            return save_agent(caller, agent, parse_as(AgentChanges, keys))
        except Invalid as error:
            raise Conflict(f"{refusal}: {error.message}") from error


class _Names:
    """Finds what the rows that a revision holds by id are called now, and notes the missing.

    A row that the agent still uses needs no right. Any other must be visible to the caller.
    With `takes_namesakes`, a model or server that an admin has added again will do.
    """

    def __init__(
        self, caller: Caller, agent: Agent, *, takes_namesakes: bool, seen: _Seen | None = None
    ) -> None:
        self.caller, self.agent, self.takes_namesakes = caller, agent, takes_namesakes
        self.seen = {} if seen is None else seen
        self.missing: list[str] = []

    def of(self, kind: Any, id: int | None, then: str, **namesake: str) -> str:
        if (kind, id) not in self.seen:
            self.seen[kind, id] = kind.objects.visible_to(self.caller).filter(id=id).first()
        row = self.seen[kind, id] or self._in_use(kind, id)
        # A model's name says what answers, so it counts for more than the row that had it.
        if namesake and self.takes_namesakes and (row is None or kind is LanguageModel):
            row = kind.objects.visible_to(self.caller).filter(**namesake).first() or row
        if row is None or (kind is Agent and row.archived_at and row != self.agent):
            self.missing.append(f"the {kind._meta.verbose_name} “{then}”")
        return str(row)

    def _in_use(self, kind: Any, id: int | None) -> Any:
        row = kind.objects.filter(id=id).first()
        return row if row and agents_using(row).filter(id=self.agent.id).exists() else None

    def require_all(self, refusal: str) -> None:
        if missing := ", ".join(dict.fromkeys(self.missing)):
            message = (
                f"{refusal}. It needs what is deleted, archived or not yours to use: {missing}."
            )
            raise Conflict(message, code="gone")


def _keys_of(spec: AgentSpec, names: _Names) -> Json:
    action, policy, state = spec.chained_action, spec.context_policy, spec.state
    plain = spec.model_dump(mode="json", include=PLAIN_KEYS)

    def model(named: ModelSpec) -> str:
        namesake = {"provider__name": named.provider, "api_name": named.api_name}
        return names.of(LanguageModel, named.id, str(named), **namesake)

    def server(id: int | None, name: str) -> str:
        return names.of(Server, id, name, name=name)

    home = f"{server(action.server_id, action.server)}." if action and action.server else ""
    summarizer = policy.summarizer and names.of(Agent, policy.summarizer_id, policy.summarizer)
    return plain | {
        "prompt": spec.prompt.id,
        "model": model(spec.model),
        "fallbacks": [model(named) for named in spec.fallbacks],
        "tools": [
            {
                "server": server(bound.server_id, bound.server),
                "tools": None if bound.tools is None else list(bound.tools),
                "approve": list(bound.approve),
                "approvers": bound.approvers
                and names.of(Organization, bound.approvers_id, bound.approvers),
            }
            for bound in spec.tools
        ],
        "skills": [{"name": names.of(Skill, s.id, s.name), "load": s.load} for s in spec.skills],
        "sub_agents": [names.of(Agent, child.id, child.name) for child in spec.sub_agents],
        "context_policy": policy.model_dump(exclude={"summarizer_id"}) | {"summarizer": summarizer},
        "state": state
        and state.model_dump(exclude={"namespace_id"})
        | {"namespace": names.of(Namespace, state.namespace_id, state.namespace)},
        "catalog": [
            bound.model_dump(mode="json", exclude={"source_id"})
            | {"source": names.of(Source, bound.source_id, bound.source)}
            for bound in spec.catalog
        ],
        "chained_action": action and {"kind": action.kind, "target": home + action.target},
    }
