"""An agent's summarizer, memories and state. Only a reference that changes needs a right."""

from typing import Any

from agents.document import AgentChanges, MemoryKeys, StateKeys
from agents.models import Agent
from agents.spec import MemorySpec
from core.accounts.caller import Caller
from core.errors import AppError, Invalid
from knowledge.state.models import Namespace
from knowledge.state.services import claim_namespace, require_use

STATE_SETTINGS = [key for key in StateKeys.model_fields if key != "namespace"]


def set_remembering(caller: Caller, agent: Agent, changes: AgentChanges) -> None:
    if "summarizer" in changes.context_policy.model_fields_set:
        _set_summarizer(caller, agent, changes.context_policy.summarizer)
    if "memory" in changes.model_fields_set:
        _set_memory(agent, changes.memory)
    if "state" in changes.model_fields_set:
        _set_state(caller, agent, changes.state or StateKeys(namespace=None))


def _set_summarizer(caller: Caller, agent: Agent, name: str | None) -> None:
    if name == (agent.summarizer and agent.summarizer.name):
        return
    field = "context_policy.summarizer"
    if name == agent.name:
        raise Invalid("Name another agent, or none for the built-in prompt.", field=field)
    others = Agent.objects.visible_to(caller).filter(archived_at=None).exclude(id=agent.id)
    agent.summarizer = None if name is None else others.filter(name=name).first()
    if name is not None and agent.summarizer is None:
        raise Invalid(f"There is no agent “{name}”.", field=field)


def _set_memory(agent: Agent, keys: MemoryKeys | None) -> None:
    if keys is None:
        agent.memory_top_k = None
        return
    top_k = keys.given().get("top_k", agent.memory_top_k)
    agent.memory_top_k = MemorySpec().top_k if top_k is None else top_k


def _set_state(caller: Caller, agent: Agent, keys: StateKeys) -> None:
    given, current = keys.given(), agent.state_namespace and agent.state_namespace.name
    if "namespace" not in given and not current:
        raise Invalid("State needs a namespace.", field="state.namespace")
    name = given.get("namespace", current)
    if name is None:
        agent.state_namespace, given = None, dict.fromkeys(STATE_SETTINGS)
    elif name != current:
        try:
            agent.state_namespace = _claim_for(caller, agent, name)
        except AppError as error:
            raise type(error)(error.reason, code=error.code, field="state.namespace") from error
    for key in given.keys() & STATE_SETTINGS:
        column: Any = Agent._meta.get_field(f"state_{key}")
        setattr(agent, column.name, column.get_default() if given[key] is None else given[key])


def _claim_for(caller: Caller, agent: Agent, name: str) -> Namespace:
    """An agent runs on its owner's right to the namespace, whoever edited it."""
    is_new = not Namespace.objects.filter(name=name).exists()
    namespace = claim_namespace(caller, name)
    if agent.owner_id != caller.user_id and is_new:
        namespace.owner_id = agent.owner_id
        namespace.save(update_fields=["owner"])
    elif agent.owner_id != caller.user_id:
        require_use(agent.owner.caller, namespace)
    return namespace
