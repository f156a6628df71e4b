"""An agent's output contract, and the action that follows its output."""

import json

from agents.chaining import CHAINED_WORK
from agents.contract.schemas import check_contract
from agents.document import ActionKeys, AgentChanges, ContractKeys
from agents.handlers import installed_handlers
from agents.models import ActionKind, Agent, AllowedFunction
from agents.services.functions import callable_function
from core.accounts.caller import Caller
from core.errors import Invalid
from providers.tools.models import Server

KEYS = {name: field.alias or name for name, field in ContractKeys.model_fields.items()}
TARGET = "chained_action.target"


def set_contract(agent: Agent, changes: AgentChanges) -> None:
    if "output_schema" in changes.model_fields_set:
        stored, given = {}, changes.output_schema.given() if changes.output_schema else {}
    else:
        stored, given = agent.output_schema or {}, changes.given()
    schema = {key: given.get(name, stored.get(key)) for name, key in KEYS.items()}
    schema = {key: value for key, value in schema.items() if value not in (None, [], {})}
    if "properties" not in schema and not given.get("required"):
        agent.output_schema_json = ""
        return
    schema = {"type": "object"} | schema
    # Not compared as text, which plain SQL may have spaced otherwise.
    if json.dumps(schema) != json.dumps(agent.output_schema):
        check_contract(schema)
        agent.output_schema_json = json.dumps(schema, ensure_ascii=False)


def action_targets(caller: Caller) -> dict[str, list[str]]:
    """What the caller may choose, by kind. Only its server knows a tool."""
    functions = AllowedFunction.objects.visible_to(caller).values_list("name", flat=True)
    return {"handler": sorted(installed_handlers()), "pg_function": list(functions)} | {
        kind: list(work.targets_for(caller).values_list("name", flat=True))
        for kind, work in CHAINED_WORK.items()
    }


def set_action(caller: Caller, agent: Agent, keys: ActionKeys | None) -> None:
    """An action that stays as it is needs no right to its target; a new one does."""
    kind, target, server = (keys.kind, keys.target, None) if keys else ("", "", None)
    if kind == ActionKind.TOOL:
        name, _, target = target.partition(".")
        stays = agent.action_server and (agent.action_server.name, agent.action_target) == (
            name,
            target,
        )
        server = (
            agent.action_server
            if stays
            else Server.objects.visible_to(caller).filter(name=name).first()
        )
        if server is None or not target:
            problem = f"There is no server “{name}”." if target else "Write it as server.tool."
            raise Invalid(problem, field=TARGET)
    elif (kind, target) != (agent.action_kind, agent.action_target):
        if kind == ActionKind.PG_FUNCTION:
            callable_function(target, TARGET)
        if kind == ActionKind.HANDLER and target not in installed_handlers():
            raise Invalid(f"No installed package has the handler “{target}”.", field=TARGET)
        if (work := CHAINED_WORK.get(kind)) and not work.targets_for(caller).filter(name=target):
            raise Invalid(f"There is no {kind} “{target}”.", field=TARGET)
    agent.action_kind, agent.action_target, agent.action_server = kind, target, server
