"""An agent's way into its namespace, which is checked at each use."""

from typing import TYPE_CHECKING

from agents.models import Agent
from agents.spec import StateSpec
from core.errors import AppError, NotFound
from knowledge.state.models import Namespace
from knowledge.state.results import Identity, StateOff
from knowledge.state.services import require_use
from providers.calls import Note

if TYPE_CHECKING:
    from agents.runs.opening import Turn


def namespace_of(turn: "Turn", state: StateSpec) -> Namespace:
    if not (namespace := Namespace.objects.filter(pk=state.namespace_id).first()):
        raise NotFound(f"The namespace {state.namespace} has been deleted.")
    agent = Agent.objects.select_related("owner").get(pk=turn.agent.id)
    require_use(agent.owner.caller, namespace)
    return namespace


def identity_of(turn: "Turn") -> Identity:
    return Identity(turn.agent.name, turn.caller.username, str(turn.conversation_id))


def unavailable(error: AppError) -> Note:
    return Note("state_unavailable", f"State could not be used. {told(error).message}")


def told(error: AppError) -> AppError:
    """What to grant is for the console, and not for a model or for whoever talks to it."""
    if isinstance(error, StateOff):
        return StateOff("State is off in this installation. The console's State page says why.")
    return error
