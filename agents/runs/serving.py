"""Finds what a caller's request runs: a revision, and the live switches and keys beside it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Subquery
from django.db.models.functions import Coalesce

from agents.models import Agent, Revision
from agents.runs.delegation.offering import LEFT_OUT, SubAgent, usable_sub_agents
from agents.runs.retrieval.shelf import Shelf, shelf_for
from agents.spec import AgentSpec, BindingSpec, CatalogSpec, ModelSpec, StateSpec
from agents.spending.models import Budget, RateLimit
from core.accounts.caller import Caller, TokenLimits
from core.errors import Conflict, NotFound
from core.statements import CompiledQuery, Slot
from core.tracing.destinations import environment_url
from core.tracing.models import Backend
from providers.calls import Endpoint, Note
from providers.models import LanguageModel, ModelKind, Provider
from providers.tools.binding import ServerBinding, bind

DRAFT = "draft"
NEWEST = 2**31 - 1


@dataclass(frozen=True, slots=True)
class ServedAgent:
    id: int
    name: str
    revision: int
    spec: AgentSpec
    endpoint: Endpoint
    servers: tuple[ServerBinding, ...]
    shelf: Shelf
    notes: tuple[Note, ...] = ()
    sub_agents: tuple[SubAgent, ...] = ()  # those that the caller may use
    pin: str = ""  # what followed its name in the request
    is_traced: bool = False
    is_budgeted: bool = False  # for its caller
    is_rate_limited: bool = False


class _Found(NamedTuple):
    agent_id: int
    name: str
    owner_id: int
    number: int
    spec: AgentSpec


def serve(caller: Caller, reference: str | None, *, with_tools: bool = True) -> ServedAgent:
    """`reference` is `name`, `name@7` or `name@draft`. None is the default agent.

    After a revision, `+provider:api_name` has another model answer in place of the revision's.
    """
    _, at, pin = (reference or "").partition("@")
    found = _find_revision(caller, _without_model(reference))
    return _serve(caller, found, at + pin, with_tools)


def require_servable(caller: Caller, reference: str) -> None:
    """Raises NotFound as `serve` would. Switches do not count, since they may be on by then."""
    if Agent.objects.visible_to(caller).filter(name=reference, archived_at=None).exists():
        return  # if this transaction made it, it has no revision until that commits
    with suppress(Conflict):
        serve(caller, reference, with_tools=False)


def serve_chosen(caller: Caller, agent: Agent, revision: int) -> ServedAgent:
    """With no tools, for an agent that was checked when it was chosen and not for each caller."""
    if agent.archived_at or not agent.enabled:
        raise Conflict(
            f"The agent {agent.name} is switched off."
            " An editor can switch it on, or restore it, on its page.",
            code="agent_disabled",
        )
    spec = AgentSpec.model_validate(agent.revisions.get(number=revision).spec)
    found = _Found(agent.id, agent.name, agent.owner_id, revision, spec)
    return _serve(caller, found, f"@{revision}", with_tools=False)


def serve_again(caller: Caller, agent: Agent, revision: int, pin: str) -> ServedAgent:
    """The revision that a waiting run began with, less what the same request would not get now."""
    now = _find_revision(caller, _without_model(agent.name + pin))
    spec = AgentSpec.model_validate(agent.revisions.get(number=revision).spec)
    bound_now = {bound.server_id: bound for bound in now.spec.tools}
    children_now = {child.id for child in now.spec.sub_agents}
    narrowed = {
        "tools": tuple(_within(bound, bound_now.get(bound.server_id)) for bound in spec.tools),
        "sub_agents": tuple(child for child in spec.sub_agents if child.id in children_now),
        "state": _state_within(spec.state, now.spec.state),
        "catalog": tuple(_source_within(bound, now.spec.catalog) for bound in spec.catalog),
    }
    found = now._replace(number=revision, spec=spec.model_copy(update=narrowed))
    return _serve(caller, found, pin, with_tools=True)


def next_usable(models: Iterator[ModelSpec]) -> Endpoint | None:
    """Fallbacks are looked up only when one is needed, so that having them costs a turn nothing."""
    for named in models:
        with suppress(Conflict):
            return _endpoint(named).endpoint
    return None


def _within(then: BindingSpec, now: BindingSpec | None) -> BindingSpec:
    if now is None:
        return then.model_copy(update={"tools": ()})
    tools = now.tools
    if then.tools is not None:
        tools = tuple(name for name in then.tools if now.tools is None or name in now.tools)
    kept = {"server": then.server, "tools": tools, "approve": then.approve + now.approve}
    return now.model_copy(update=kept)


def _state_within(then: StateSpec | None, now: StateSpec | None) -> StateSpec | None:
    if not (then and now and then.namespace_id == now.namespace_id):
        return None
    return then.model_copy(update={"approve": then.approve or now.approve})


def _source_within(then: CatalogSpec, bound_now: tuple[CatalogSpec, ...]) -> CatalogSpec:
    """What it allowed then is in the run's token, to which this is added."""
    now = next((each for each in bound_now if each.source_id == then.source_id), None)
    if not now:
        return then.model_copy(update={"capabilities": (), "writes": "deny"})
    strictest = max(then.writes, now.writes, key=["allow", "approve", "deny"].index)
    return now.model_copy(update={"writes": strictest})


def _without_model(reference: str | None) -> str | None:
    name, at, pin = (reference or "").partition("@")
    return reference and name + at + pin.partition("+")[0]


def _serve(caller: Caller, found: _Found, pin: str, with_tools: bool) -> ServedAgent:
    agent_id, name, owner_id, number, spec = found
    other_model = pin.partition("+")[2]  # only an editor gets this far with a pin
    spec, notes = _with_model(caller, spec, other_model) if other_model else (spec, ())
    servers = _bindings(caller, spec) if with_tools and spec.tools else ()
    children: tuple[SubAgent, ...] = ()
    if with_tools and spec.sub_agents:
        children = usable_sub_agents(caller, spec)
        notes += (LEFT_OUT,) * (len(children) < len(spec.sub_agents))
    shelf = shelf_for(caller, owner_id, spec)
    endpoint, has_backend, *limits = _endpoint(spec.model, agent_id, caller)
    is_traced = has_backend or bool(environment_url())
    return ServedAgent(
        agent_id,
        name,
        number,
        spec,
        endpoint,
        servers,
        shelf,
        notes,
        children,
        pin,
        is_traced,
        *limits,
    )


def _with_model(caller: Caller, spec: AgentSpec, name: str) -> tuple[AgentSpec, tuple[Note, ...]]:
    model = LanguageModel.objects.visible_to(caller).filter(kind=ModelKind.CHAT).named(name)
    other = ModelSpec(
        id=model.id,
        api_name=model.api_name,
        provider_id=model.provider_id,
        provider=model.provider.name,
    )
    note = Note("other_model", f"{model} was tried in place of this revision's {spec.model}.")
    return spec.model_copy(update={"model": other, "fallbacks": ()}), (note,)


def _find_revision(caller: Caller, reference: str | None) -> _Found:
    name, pinned, pin = (reference or "").partition("@")
    is_number = pin.isascii() and pin.isdigit() and len(pin) < 10
    newest = NEWEST if pin == DRAFT else int(pin) if is_number else 0
    limits = TokenLimits(agent_ids=caller.limits.agent_ids)
    rights = Caller(caller.user_id, "", caller.role, caller.organization_ids, limits=limits)
    query = _revision_query(rights, is_named=bool(reference), is_pinned=bool(pinned))
    if found := query.first(name=name, oldest=0 if pin == DRAFT else newest, newest=newest):
        agent_id, name, owner_id, enabled, number, spec = found
        if not enabled:
            raise Conflict(
                f"The agent {name} is switched off."
                " An editor can switch it on, under Sharing on its page.",
                code="agent_disabled",
            )
        if number:
            return _Found(agent_id, name, owner_id, number, AgentSpec.model_validate(spec))
    if reference:
        raise NotFound(f"There is no agent “{reference}”.", code="model_not_found")
    raise NotFound("There is no default agent. Name one in `model`.", code="model_not_found")


@lru_cache(maxsize=256)  # of about 40 KB each
def _revision_query(caller: Caller, *, is_named: bool, is_pinned: bool) -> CompiledQuery:
    """A caller with another role, organization or limit is another key, and gets another query."""
    agents = Agent.objects.editable_by(caller) if is_pinned else Agent.objects.visible_to(caller)
    agents = agents.filter(name=Slot("name")) if is_named else agents.filter(is_default=True)
    revisions = Revision.objects.filter(agent=OuterRef("id"))
    if is_pinned:
        revisions = revisions.filter(number__gte=Slot("oldest"), number__lte=Slot("newest"))
    else:
        revisions = revisions.filter(number__lte=Coalesce(OuterRef("published"), NEWEST))
    return CompiledQuery(
        agents.filter(archived_at=None).values_list(
            *("id", "name", "owner_id", "enabled"),
            Subquery(revisions.values("number")[:1]),
            Subquery(revisions.values("spec")[:1]),
        )
    )


_usable_model = CompiledQuery(
    LanguageModel.objects.filter(id=Slot("id"), enabled=True, archived_at=None)
    .select_related("provider")
    .annotate(
        has_backend=Exists(Backend.objects.filter(enabled=True)),
        is_budgeted=Exists(Budget.objects.over_slots()),
        is_rate_limited=Exists(RateLimit.objects.over_slots()),
    )
)


class _Usable(NamedTuple):
    """With what else a turn must know, which is asked along with it so that it costs no query."""

    endpoint: Endpoint
    has_backend: bool
    is_budgeted: bool
    is_rate_limited: bool


def _endpoint(
    named: ModelSpec, agent_id: int | None = None, caller: Caller | None = None
) -> _Usable:
    user, token = (caller.user_id, caller.token_id) if caller else (None, None)
    found = _usable_model.instances(id=named.id, agent=agent_id, user=user, token=token)
    if not found:
        raise Conflict(
            f"The model {named} is switched off."
            " An admin can switch it on, or an editor can give the agent another.",
            code="model_disabled",
        )
    [model] = found
    if model.provider_id != named.provider_id:  # the row has moved since this revision
        model.provider = Provider.objects.get(id=named.provider_id)
    model.api_name = named.api_name
    return _Usable(model.endpoint(), model.has_backend, model.is_budgeted, model.is_rate_limited)


def _bindings(caller: Caller, spec: AgentSpec) -> tuple[ServerBinding, ...]:
    servers = bind(caller, [bound.server_id for bound in spec.tools])
    return tuple(
        replace(
            server, name=bound.server, allowed=bound.tools, approve=server.approve + bound.approve
        )
        if (server := servers.get(bound.server_id))
        else ServerBinding(bound.server, "", None, False, bound.tools)
        for bound in spec.tools
    )
