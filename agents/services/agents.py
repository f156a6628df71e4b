from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from agents.document import AgentChanges, ContextPolicyKeys, LimitsKeys, StateKeys
from agents.models import Agent, Prompt
from agents.services.configs import discard_if_abandoned, reconfigure
from agents.services.contracts import set_action, set_contract
from agents.services.fallbacks import set_fallbacks
from agents.services.links import relink
from agents.services.prompts import reword
from agents.services.querying import set_catalog
from agents.services.remembering import set_remembering
from agents.services.uses import require_no_parents, require_sub_agents
from core.accounts.caller import Caller
from core.accounts.models import Organization, User
from core.errors import AppError, Invalid
from core.writes import configuring, delete_unused, first_problem, save_valid
from knowledge.scopes import clean_scope
from providers.messages import Json
from providers.models import ModelConfig

PLAIN_KEYS = ["name", "summary", "visibility", "audience", "category", "tags", "enabled"]
# Columns that the document knows by another name.
DOCUMENT_KEYS = {
    **{key: f"context_policy.{key}" for key in ContextPolicyKeys.model_fields},
    "memory_top_k": "memory.top_k",
    **{f"state_{key}": f"state.{key}" for key in StateKeys.model_fields},
    **{f"limit_{key}": f"limits.{key}" for key in LimitsKeys.model_fields},
    "extracts_origin": "extracts.origin",
    "extracts_doctype": "extracts.doctype",
    "action_target": "chained_action.target",
    **{f"retrieval_{key}": f"retrieval.{key}" for key in ("mode", "top_k", "max_distance")},
    **{key: f"settings.{key}" for key in ("temperature", "top_p", "max_tokens", "extra")},
}


def save_agent(caller: Caller, agent: Agent | None, changes: AgentChanges) -> Agent:
    """Applies the given keys to the stored agent, or to a new one, and leaves the rest alone."""
    with configuring(caller):
        agent = Agent.objects.get(id=agent.id) if agent else Agent()
        agent.require_editor(caller)
        former_config_id = agent.config_id
        try:
            _apply(caller, agent, changes)
        except Invalid as error:
            raise _in_document_terms(error) from error
        discard_if_abandoned(former_config_id)
    return agent


def delete_agent(caller: Caller, agent: Agent) -> None:
    """Its revisions go with it. Its runs, conversations and prompt versions stay."""
    with configuring(caller):
        agent.require_editor(caller)
        agent.sub_agent_links.all().delete()  # it may be its own
        delete_unused(agent)
        discard_if_abandoned(agent.config_id)


def _apply(caller: Caller, agent: Agent, changes: AgentChanges) -> None:
    given = changes.given()
    for key in PLAIN_KEYS:
        setattr(agent, key, given.get(key, getattr(agent, key)))
    policy = changes.context_policy.model_dump(exclude_unset=True, exclude={"summarizer"})
    _set_columns(agent, policy, prefix="")
    _set_columns(agent, changes.limits.given(), prefix="limit_")
    _set_columns(agent, changes.retrieval.given(), prefix="retrieval_")
    if "scopes" in given:
        scopes = [clean_scope(typed, f"scopes[{at}]") for at, typed in enumerate(changes.scopes)]
        agent.scopes = list(dict.fromkeys(scopes))
    _check_name(agent)

    references: list[tuple[str, Any, str]] = [
        ("owner", User.objects, "username"),
        ("organization", Organization.objects, "name"),
        ("prompt", Prompt.objects, "id"),
        ("config", ModelConfig.objects, "id"),
    ]
    for key, rows, by in references:
        if key in given:
            _point(agent, key, rows.visible_to(caller), by, given[key])
    agent.settle_ownership(caller)

    if "description" in given:
        reword(caller, agent, changes.description)
    if not agent.prompt_id:
        raise Invalid("A new agent needs a prompt.", field="description")
    reconfigure(caller, agent, given.get("model"), changes.settings)
    if given.get("is_default", agent.is_default) != agent.is_default:
        caller.require_admin("choose the default agent")
        Agent.objects.filter(is_default=True).update(is_default=False)
        agent.is_default = changes.is_default
    was_archived = bool(agent.archived_at)
    if given.get("archived", was_archived) != was_archived:
        agent.archived_at = timezone.now() if changes.archived else None
    if agent.archived_at and agent.is_default:
        raise Invalid(
            "The default agent cannot be archived. An admin can first make another the default.",
            field="archived",
        )
    set_remembering(caller, agent, changes)
    set_contract(agent, changes)
    if "chained_action" in given:
        set_action(caller, agent, changes.chained_action)
    if "extracts" in given:
        agent.extracts_origin = changes.extracts.origin if changes.extracts else ""
        agent.extracts_doctype = changes.extracts.doctype if changes.extracts else ""
    save_valid(agent)
    relink(caller, agent, changes)
    if "catalog" in given:
        set_catalog(caller, agent, changes.catalog)
    if "fallbacks" in given:
        set_fallbacks(caller, agent, changes.fallbacks)
    if was_archived != bool(agent.archived_at):
        (require_sub_agents if was_archived else require_no_parents)(agent)


def _set_columns(agent: Agent, keys: Json, prefix: str) -> None:
    for key, value in keys.items():
        field: Any = Agent._meta.get_field(prefix + key)
        setattr(agent, field.name, field.get_default() if value is None else value)


def _check_name(agent: Agent) -> None:
    """Before anything else, because a new agent's prompt is named after it."""
    others = [field.name for field in Agent._meta.fields if field.name != "name"]
    try:
        agent.full_clean(exclude=others, validate_constraints=False)
    except ValidationError as error:
        if "name" in error.error_dict:
            raise first_problem(ValidationError({"name": error.error_dict["name"]})) from error


def _point(agent: Agent, key: str, visible: Any, by: str, value: str | int | None) -> None:
    """A reference that stays as it is needs no right to its row; a new one does."""
    current = getattr(agent, key) if getattr(agent, f"{key}_id") else None
    if value == getattr(current, by, None):
        return
    row = None if value is None else visible.filter(**{by: value}).first()
    if row is None and value is not None:
        raise Invalid(f"There is no {visible.model._meta.verbose_name} “{value}”.", field=key)
    setattr(agent, key, row)


def _in_document_terms(error: AppError) -> Invalid:
    return Invalid(error.reason, field=DOCUMENT_KEYS.get(error.field or "", error.field))
