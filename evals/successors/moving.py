"""Moves agents from a model to its successor: all of them, or none."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from django.db import connection

from agents.document import AgentChanges
from agents.models import Agent, FallbackLink
from agents.services import save_agent
from agents.services.revisions import find_revision, publishing_many
from core import progress
from core.accounts.caller import Caller
from core.errors import AppError, Conflict
from core.writes import configuring
from evals.gates.ruling import rule_on
from evals.gates.services import require_gate, run_for_gate
from evals.successors.placements import Effect, Placement, movable, placements_among
from providers.models import LanguageModel, ModelConfig


@dataclass(frozen=True, slots=True)
class Moved:
    agent: str
    waits_for: str | None = None  # why its callers are still on the model


def move_agents(
    caller: Caller,
    model: LanguageModel,
    successor: LanguageModel,
    keep: Collection[str] = (),
    reason: str = "",
) -> list[Moved]:
    """Publishes nothing but the change of model, and nothing that a gate refuses.

    Asked again, it publishes what the gates have allowed since.
    """
    with configuring(caller, reason.strip() or f"Moved from {model} to {successor}."):
        placements = placements_among(movable(caller, model, keep), model)
        drafts = [each for each in placements if each.in_draft]
        _move_fallbacks(drafts, model, successor)
        _move_configs(caller, drafts, model, successor)
        progress.report(progress.Stage("Writing revisions"))
        connection.check_constraints()  # fires the deferred triggers, which write the revisions
        # Gates come last, so that they see the judges that have moved.
        placements.sort(key=lambda each: (each.agent.is_gated, not each.agent.is_judge))
        with publishing_many(caller, [each.agent for each in placements]) as publish:
            moved = [
                _release(caller, each.agent, each.effect_of(successor), publish)
                for each in progress.each(placements, "Moving agents")
            ]
    return sorted(moved, key=lambda each: each.agent)


def _move_fallbacks(
    placements: Sequence[Placement], model: LanguageModel, successor: LanguageModel
) -> None:
    """As `Lineup.moved` has it."""
    on_model = [each.agent.id for each in placements if each.newest.model_id == model.id]
    has_both = [each.agent.id for each in placements if each.newest.calls(successor.id)]
    links = FallbackLink.objects.filter(agent__in=[each.agent.id for each in placements])
    links.filter(agent__in=on_model, model__in=[model, successor]).delete()
    links.filter(agent__in=has_both, model=model).delete()
    links.filter(model=model).update(model=successor)


def _move_configs(
    caller: Caller, placements: Sequence[Placement], model: LanguageModel, successor: LanguageModel
) -> None:
    """A shared config moves if the caller may edit it, and no agent of it stays behind."""
    moving = {each.agent.id: each.agent for each in placements if each.newest.model_id == model.id}
    configs = ModelConfig.objects.filter(id__in={agent.config_id for agent in moving.values()})
    staying = Agent.objects.filter(config__in=configs).exclude(id__in=moving)
    theirs = configs.filter(shared=False) | configs.editable_by(caller)
    theirs.exclude(id__in=staying.values("config")).update(model=successor)
    left = Agent.objects.filter(id__in=moving, config__model=model)
    for agent in progress.each(left, "Giving agents their own model configs"):
        try:
            save_agent(caller, agent, AgentChanges(model=str(successor)))  # gets its own config
        except AppError as error:
            raise _refusal(agent, error) from error


def _release(
    caller: Caller, agent: Agent, effect: Effect, publish: Callable[[Agent], None]
) -> Moved:
    if effect == Effect.OTHER_EDITS:
        return Moved(agent.name, "Its draft has other changes. Publish it when they are ready.")
    if effect == Effect.GATED and (objection := _ask_gate(caller, agent)):
        return Moved(agent.name, objection)
    if effect in (Effect.PUBLISHED, Effect.GATED):
        try:
            publish(agent)
        except AppError as error:
            raise _refusal(agent, error) from error
    return Moved(agent.name)


def _ask_gate(caller: Caller, agent: Agent) -> str | None:
    gate, revision = require_gate(agent), find_revision(agent, None).number
    ruling = rule_on(gate, revision)
    if ruling.allowed:
        return None
    if not ruling.to_run:
        return f"Its gate refuses revision {revision}. {ruling.message}"
    try:
        run_for_gate(caller, gate, revision)
    except AppError as error:
        return f"Its gate's suite could not be run. {error.message}"
    return f"Its gate is running the suite {gate.suite}. Move it again when that has ended."


def _refusal(agent: Agent, error: AppError) -> Conflict:
    message = f"Nothing was moved, because of {agent}. {error.message} Mend that, or leave it out."
    return Conflict(message, code="cannot_move")
