"""Finds what a caller's request runs: a revision, and the live switches and keys beside it."""

from dataclasses import dataclass, replace

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce

from agents.models import Agent, Revision
from agents.runs.retrieval.shelf import Shelf, shelf_for
from agents.spec import AgentSpec, ModelSpec
from core.accounts.caller import Caller
from core.errors import Conflict, NotFound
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


def serve(caller: Caller, reference: str | None, *, with_tools: bool = True) -> ServedAgent:
    """`reference` is `name`, `name@7` or `name@draft`. None is the default agent.

    After a revision, `+provider:api_name` has another model answer in place of the revision's.
    """
    other_model = ""
    if reference and "@" in reference.partition("+")[0]:  # so only an editor gets any further
        reference, _, other_model = reference.partition("+")
    agent_id, name, owner_id, number, spec = _find_revision(caller, reference)
    spec, notes = _with_model(caller, spec, other_model) if other_model else (spec, ())
    servers = _bindings(caller, spec) if with_tools and spec.tools else ()
    shelf = shelf_for(caller, owner_id, spec)
    return ServedAgent(agent_id, name, number, spec, _endpoint(spec), servers, shelf, notes)


def _with_model(caller: Caller, spec: AgentSpec, name: str) -> tuple[AgentSpec, tuple[Note, ...]]:
    model = LanguageModel.objects.visible_to(caller).filter(kind=ModelKind.CHAT).named(name)
    other = ModelSpec(
        id=model.id,
        api_name=model.api_name,
        provider_id=model.provider_id,
        provider=model.provider.name,
    )
    own = f"{spec.model.provider}:{spec.model.api_name}"
    note = Note("other_model", f"{model} was tried in place of this revision's {own}.")
    return spec.model_copy(update={"model": other}), (note,)


def _find_revision(caller: Caller, reference: str | None) -> tuple[int, str, int, int, AgentSpec]:
    name, pinned, pin = (reference or "").partition("@")
    agents = Agent.objects.editable_by(caller) if pinned else Agent.objects.visible_to(caller)
    agents = agents.filter(name=name) if reference else agents.filter(is_default=True)
    revisions = Revision.objects.filter(agent=OuterRef("id"))
    if pinned and pin != DRAFT:
        is_number = pin.isascii() and pin.isdigit() and len(pin) < 10
        revisions = revisions.filter(number=int(pin) if is_number else 0)
    elif not pinned:
        revisions = revisions.filter(number__lte=Coalesce(OuterRef("published"), NEWEST))
    found = agents.filter(archived_at=None).values_list(
        "id",
        "name",
        "owner_id",
        "enabled",
        Subquery(revisions.values("number")[:1]),
        Subquery(revisions.values("spec")[:1]),
    )
    for agent_id, name, owner_id, enabled, number, spec in found:
        if not enabled:
            raise Conflict(f"The agent {name} is switched off.", code="agent_disabled")
        if number:
            return agent_id, name, owner_id, number, AgentSpec.model_validate(spec)
    if reference:
        raise NotFound(f"There is no agent “{reference}”.", code="model_not_found")
    raise NotFound("There is no default agent. Name one in `model`.", code="model_not_found")


def _endpoint(spec: AgentSpec) -> Endpoint:
    named = spec.model
    models = LanguageModel.objects.select_related("provider").order_by()
    model = next(iter(models.filter(id=named.id, enabled=True, archived_at=None)), None)
    if model is None:
        message = f"The model {named.provider}:{named.api_name} is switched off."
        raise Conflict(message, code="model_disabled")
    if model.provider_id != named.provider_id:  # the row has moved since this revision
        model.provider = Provider.objects.get(id=named.provider_id)
    model.api_name = named.api_name
    return model.endpoint()


def _bindings(caller: Caller, spec: AgentSpec) -> tuple[ServerBinding, ...]:
    servers = bind(caller, [bound.server_id for bound in spec.tools])
    return tuple(
        replace(server, name=bound.server, allowed=bound.tools)
        if (server := servers.get(bound.server_id))
        else ServerBinding(bound.server, "", None, False, bound.tools)
        for bound in spec.tools
    )
