"""An agent as a row of the API: how it is shown, and how a body becomes changes."""

import json
from datetime import datetime
from typing import Any

from pydantic import Field
from rest_framework import serializers

from agents.api.prompts import PromptSerializer
from agents.document import AgentChanges, AgentKeys, ContractKeys, Keys, SettingsKeys
from agents.exporting import shared_keys_of
from agents.models import Agent
from core.accounts.caller import Caller
from core.errors import Invalid
from core.parsing import parse_as
from providers.api import ModelConfigSerializer
from providers.messages import Json
from providers.models import LanguageModel

READ_ONLY: Any = {"json_schema_extra": {"readOnly": True}}
ROW_KEYS = {"description": "prompt.body", "model": "config.model", "settings": "config"}


class PromptKeys(Keys):
    id: int | None = None
    body: str = Field("", description="A change becomes the prompt's next version.")
    name: str = Field("", **READ_ONLY)
    version: int = Field(0, **READ_ONLY)
    author: str | None = Field(None, **READ_ONLY)
    created_at: str = Field("", **READ_ONLY)


class ConfigKeys(SettingsKeys):
    """A change gives the agent a config of its own."""

    id: int | None = None
    model: int | str = Field(0, description="An id, or provider:api_name.")
    shared: bool = Field(False, **READ_ONLY)
    owner: str = Field("", **READ_ONLY)
    organization: str | None = Field(None, **READ_ONLY)


class AgentRow(AgentKeys):
    """Callers who may not edit the agent see no prompt, config, tools, policy or limits."""

    prompt: PromptKeys = Field(PromptKeys(), description="When written, an id will do.")
    config: ConfigKeys = Field(ConfigKeys(), description="When written, an id will do.")
    output_schema: ContractKeys | None = None
    enabled: bool = True
    archived: bool = False
    is_default: bool = False
    owner: str = ""
    id: int = Field(0, **READ_ONLY)
    revision: int = Field(0, **READ_ONLY)
    published: int | None = Field(None, **READ_ONLY)
    editable: bool = Field(False, **READ_ONLY)
    created_at: datetime | None = Field(None, strict=False, **READ_ONLY)


def changes_from_row(caller: Caller, body: Any) -> AgentChanges:
    if isinstance(body, dict):
        ids = {key: {"id": body[key]} for key in ("prompt", "config") if type(body.get(key)) is int}
        body = body | ids
    row = parse_as(AgentRow, body)
    writable = AgentChanges.model_fields.keys() - {"prompt", "config"}
    changes = {key: value for key, value in row.given().items() if key in writable}
    prompt, config = row.prompt.given(), row.config.given()
    changes |= {
        key: value
        for key, value in {
            "prompt": prompt.get("id"),
            "description": prompt.get("body"),
            "config": config.get("id"),
            "model": _model_name(caller, config.get("model")),
        }.items()
        if value is not None
    }
    settings = {key: config[key] for key in SettingsKeys.model_fields if key in config}
    return AgentChanges(**changes, settings=SettingsKeys(**settings))


def in_row_terms(error: Invalid) -> Invalid:
    """The services name a document's keys, some of which a row keeps elsewhere."""
    head, dot, rest = (error.field or "").partition(".")
    return Invalid(error.reason, field=ROW_KEYS.get(head, head) + dot + rest or None)


def _model_name(caller: Caller, model: int | str | None) -> str | None:
    if not isinstance(model, int):
        return model
    if row := LanguageModel.objects.visible_to(caller).filter(id=model).first():
        return str(row)
    raise Invalid(f"There is no model “{model}”.", field="config.model")


def _shown_to_callers(agent: Agent, keys: Json) -> Json:
    served = ["summary", "audience", "category", "tags"]
    live = {key: keys[key] for key in ("visibility", "organization")}
    return live | {key: getattr(agent, f"shown_{key}") for key in served}


class AgentSerializer(serializers.BaseSerializer[Agent]):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        # Once for a whole list: building their fields costs more than using them.
        self._prompts, self._configs = PromptSerializer(), ModelConfigSerializer()

    def to_representation(self, agent: Any) -> Json:
        editable = agent.editable
        keys = shared_keys_of(agent)
        if editable:
            keys["prompt"] = self._prompts.to_representation(agent.prompt)
            keys["config"] = self._configs.to_representation(agent.config)
        return {
            "id": agent.id,
            "name": agent.name,
            **(keys if editable else _shown_to_callers(agent, keys)),
            "output_schema": json.loads(agent.shown_output_schema or "null"),
            "enabled": agent.enabled,
            "archived": bool(agent.archived_at),
            "is_default": agent.is_default,
            "owner": agent.owner.username,
            "revision": agent.revision if editable else agent.published or agent.revision,
            "published": agent.published,
            "editable": editable,
            "created_at": agent.created_at,
        }
