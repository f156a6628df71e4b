"""An agent as one document: its keys, and how it is written out from the rows.

A key that is left out keeps its value, at any depth. `null` takes a setting back to its default.
Lists and `extra` are replaced whole.
"""

from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from agents.models import Agent
from core.money import money

Json = dict[str, Any]


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    def given(self) -> Json:
        return {key: getattr(self, key) for key in self.model_fields_set}


class SettingsKeys(Keys):
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    extra: Json | None = Field(None, description="Further keys for the provider's request body.")


class BindingKeys(Keys):
    server: str
    tools: list[str] | None = Field(None, description="Left out: all of them. Empty: none.")


class RetrievalKeys(Keys):
    mode: Literal["auto", "tool", "both", "off"] | None = None
    top_k: int | None = None
    max_distance: float | None = None


class ContextPolicyKeys(Keys):
    window_messages: int | None = None


class LimitsKeys(Keys):
    steps: int | None = Field(None, description="Bounds both rounds and tool calls.")
    seconds: int | None = None
    tokens: int | None = None
    cost_usd: Annotated[Decimal, Field(strict=False)] | None = None


class AgentKeys(Keys):
    """The keys that an agent's document and its row share."""

    name: str = ""
    summary: str = ""
    tools: list[BindingKeys] = []
    scopes: list[str] = Field([], description="The folders that it may read. Empty: none.")
    retrieval: RetrievalKeys = RetrievalKeys()
    context_policy: ContextPolicyKeys = ContextPolicyKeys()
    limits: LimitsKeys = LimitsKeys()
    visibility: Literal["private", "org", "public"] = "private"
    organization: str | None = None
    audience: Literal["user", "system"] = "user"
    tags: list[str] = []


class AgentDocument(AgentKeys):
    type: Literal["object"] = "object"
    description: str = Field("", description="The prompt. A change becomes its next version.")
    model: str = Field("", description="provider:api_name")
    settings: SettingsKeys = SettingsKeys()


class AgentChanges(AgentDocument):
    """Everything that `save_agent` can change."""

    prompt: int = Field(0, description="The id of a prompt version to use.")
    config: int = Field(0, description="The id of a model config to use.")
    enabled: bool = True
    is_default: bool = False
    owner: str = Field("", description="A username. Only an admin chooses it.")


def shared_keys_of(agent: Agent) -> Json:
    cost_usd = agent.limit_cost_usd
    return {
        "summary": agent.summary,
        "tools": [
            {"server": binding.server.name}
            | ({} if binding.tools is None else {"tools": binding.tools})
            for binding in agent.tool_bindings.all()
        ],
        "scopes": agent.scopes,
        "retrieval": {
            key: getattr(agent, f"retrieval_{key}") for key in RetrievalKeys.model_fields
        },
        "context_policy": {"window_messages": agent.window_messages},
        "limits": {
            "steps": agent.limit_steps,
            "seconds": agent.limit_seconds,
            "tokens": agent.limit_tokens,
            "cost_usd": None if cost_usd is None else money(cost_usd),
        },
        "visibility": agent.visibility,
        "organization": agent.organization.name if agent.organization else None,
        "audience": agent.audience,
        "tags": agent.tags,
    }


def document_of(agent: Agent) -> Json:
    """Unset keys are written as null, so that putting this back undoes any later edit."""
    return {
        "type": "object",
        "name": agent.name,
        "description": agent.prompt.body,
        "model": str(agent.config.model),
        "settings": {key: getattr(agent.config, key) for key in SettingsKeys.model_fields},
        **shared_keys_of(agent),
    }
