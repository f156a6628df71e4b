"""An agent's lists of servers, skills and sub-agents.

A link that stays as it is needs no right to the row that it points at; a new or changed one does.
"""

from collections.abc import Sequence
from typing import Any

from agents.document import AgentChanges, BindingKeys
from agents.models import Agent, SkillLink, SubAgentLink, ToolBinding
from core.accounts.caller import Caller
from core.accounts.models import Organization
from core.errors import Invalid
from core.writes import save_valid
from providers.messages import Json

MAX_LINKS = 200


def relink(caller: Caller, agent: Agent, changes: AgentChanges) -> None:
    lists: list[tuple[str, str, Any, str, list[tuple[str, Json]]]] = [
        (
            "tools",
            ".server",
            ToolBinding,
            "server",
            [
                (k.server, _binding_columns(caller, agent, k, at))
                for at, k in enumerate(changes.tools)
            ],
        ),
        (
            "skills",
            ".name",
            SkillLink,
            "skill",
            [(k.name, {"load": k.load}) for k in changes.skills],
        ),
        ("sub_agents", "", SubAgentLink, "sub_agent", [(name, {}) for name in changes.sub_agents]),
    ]
    for key, name_key, model, target, wanted in lists:
        if len(wanted) > MAX_LINKS:
            raise Invalid(f"An agent may have {MAX_LINKS} of these.", field=key)
        if key in changes.model_fields_set:
            _replace(caller, agent, model, target, wanted, field=f"{key}[{{}}]{name_key}")


def _binding_columns(caller: Caller, agent: Agent, keys: BindingKeys, at: int) -> Json:
    approvers = None
    if keys.approvers is not None:
        kept = agent.tool_bindings.filter(server__name=keys.server).values("approvers")
        usable = Organization.objects.visible_to(caller) | Organization.objects.filter(id__in=kept)
        if not (approvers := usable.filter(name=keys.approvers).first()):
            problem = f"There is no organization “{keys.approvers}”."
            raise Invalid(problem, field=f"tools[{at}].approvers")
    return {"tools": keys.tools, "approve": keys.approve, "approvers": approvers}


def _replace(
    caller: Caller,
    agent: Agent,
    model: Any,
    target: str,
    wanted: Sequence[tuple[str, Json]],
    field: str,
) -> None:
    rows = model._meta.get_field(target).related_model.objects.visible_to(caller)
    stored = model.objects.filter(agent=agent).select_related(target)
    unwanted = {getattr(link, target).name: link for link in stored}
    seen = set()
    for position, (name, columns) in enumerate(wanted):
        if name in seen:
            raise Invalid(f"“{name}” is listed twice.", field=field.format(position))
        seen.add(name)
        link = unwanted.pop(name, None) or model(agent=agent)
        if link.pk is None or any(getattr(link, key) != value for key, value in columns.items()):
            if not (row := rows.filter(name=name, archived_at=None).first()):
                problem = f"There is no {rows.model._meta.verbose_name} “{name}”."
                raise Invalid(problem, field=field.format(position))
            setattr(link, target, row)
        for key, value in (columns | {"position": position}).items():
            setattr(link, key, value)
        save_valid(link)
    for link in unwanted.values():
        link.delete()
