"""An agent as one document: its keys, and how it is written out from the rows.

A key that is left out keeps its value, at any depth. `null` takes a setting back to its default.
Lists and `extra` are replaced whole.
"""

from decimal import Decimal
from typing import Annotated, Any, Literal

from django.db.models import Prefetch
from pydantic import BaseModel, ConfigDict, Field

from agents.models import Agent, CatalogBinding, Category, ToolBinding
from core.money import money
from knowledge.catalog.sources.grants import Budget, CatalogNames
from providers.messages import Json

# Each kind of link, with the rows that it names.
_LINKS = {
    "fallback_links": ["model__provider"],
    "tool_bindings": ["server", "approvers"],
    "sub_agent_links": ["sub_agent"],
    "skill_links": ["skill"],
    "catalog_bindings": ["source"],
}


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
    approve: list[str] = Field([], description="The tools whose calls wait for approval.")
    approvers: str | None = Field(None, description="An organization. Left out: the caller.")


class SkillKeys(Keys):
    name: str
    load: Literal["always", "match", "on_request"] = "always"


class ActionKeys(Keys):
    kind: Literal["tool", "handler", "pg_function", "workflow"]
    target: str = Field(min_length=1, description="For a tool, `server.tool`.")


class ExtractsKeys(Keys):
    model_config = ConfigDict(str_strip_whitespace=True)

    origin: str = Field(min_length=1)
    doctype: str = Field(min_length=1)


class ContractKeys(Keys):
    """The keys of JSON Schema that make the output contract. With no properties, there is none."""

    type: Literal["object"] = "object"
    title: str | None = None
    properties: Json | None = None
    required: list[str] | None = None
    additional_properties: bool | Json | None = Field(None, alias="additionalProperties")
    defs: Json | None = Field(None, alias="$defs")


class RetrievalKeys(Keys):
    mode: Literal["auto", "tool", "both", "off"] | None = None
    top_k: int | None = None
    max_distance: float | None = None


class ContextPolicyKeys(Keys):
    window_messages: int | None = None
    summarize_after_messages: int | None = Field(None, description="0 writes no summaries.")
    summarizer: str | None = Field(None, description="An agent. Null: the built-in prompt.")


class MemoryKeys(Keys):
    top_k: int | None = Field(None, description="The most memories that one turn is shown.")


class StateKeys(Keys):
    """A budget that is null is the installation's, and one that is 0 turns the block off."""

    namespace: str | None = None
    views: int | None = None
    rows: int | None = None
    chars: int | None = None
    approve: bool | None = Field(None, description="Whether writes wait for approval.")


class CatalogBudgetsKeys(Keys):
    """For one run, with its sub-agents. Null is the default."""

    queries: Budget | None = None
    rows: Budget | None = None


class CatalogKeys(Keys):
    """It narrows what the agent's caller may read, and never widens it."""

    source: str
    capabilities: CatalogNames = Field("*", description='A list, or "*" for all.')
    partitions: dict[str, CatalogNames] = Field(
        {}, description="One that is left out is not narrowed."
    )
    budgets: CatalogBudgetsKeys = CatalogBudgetsKeys()
    minutes: int | None = Field(None, description="From the start of a run until it expires.")
    writes: Literal["allow", "approve", "deny"] = "allow"


class LimitsKeys(Keys):
    steps: int | None = Field(None, description="Bounds both rounds and tool calls.")
    depth: int | None = Field(None, description="How many levels of sub-agents may run below it.")
    seconds: int | None = None
    tokens: int | None = None
    cost_usd: Annotated[Decimal, Field(strict=False)] | None = None


class AgentKeys(Keys):
    """The keys that an agent's document and its row share."""

    name: str = ""
    summary: str = ""
    fallbacks: list[str] = Field([], description="Each provider:api_name, tried in this order.")
    tools: list[BindingKeys] = []
    sub_agents: list[str] = []
    skills: list[SkillKeys] = []
    scopes: list[str] = Field([], description="The folders that it may read. Empty: none.")
    retrieval: RetrievalKeys = RetrievalKeys()
    context_policy: ContextPolicyKeys = ContextPolicyKeys()
    memory: MemoryKeys | None = Field(None, description="Null: it keeps no memories.")
    state: StateKeys | None = Field(None, description="Null: it has no SQL state.")
    catalog: list[CatalogKeys] = Field([], description="The sources that it may query.")
    limits: LimitsKeys = LimitsKeys()
    visibility: Literal["private", "org", "public"] = "private"
    organization: str | None = None
    audience: Literal["user", "system"] = "user"
    category: Annotated[Category, Field(strict=False)] = Category.ASSISTANT
    tags: list[str] = []
    extracts: ExtractsKeys | None = None
    chained_action: ActionKeys | None = None


class AgentDocument(AgentKeys, ContractKeys):
    description: str = Field("", description="The prompt. A change becomes its next version.")
    model: str = Field("", description="provider:api_name")
    settings: SettingsKeys = SettingsKeys()


class AgentChanges(AgentDocument):
    """Everything that `save_agent` can change."""

    model_config = ConfigDict(validate_by_name=True)

    output_schema: ContractKeys | None = Field(None, description="Replaces the contract whole.")
    archived: bool = False
    prompt: int = Field(0, description="The id of a prompt version to use.")
    config: int = Field(0, description="The id of a model config to use.")
    enabled: bool = True
    is_default: bool = False
    owner: str = Field("", description="A username. Only an admin chooses it.")


def shared_keys_of(agent: Agent) -> Json:
    cost_usd = agent.limit_cost_usd
    return {
        "summary": agent.summary,
        "fallbacks": [str(link.model) for link in _links(agent, "fallback_links")],
        "tools": [_binding_of(each) for each in _links(agent, "tool_bindings")],
        "sub_agents": [link.sub_agent.name for link in _links(agent, "sub_agent_links")],
        "skills": [
            {"name": link.skill.name, "load": link.load} for link in _links(agent, "skill_links")
        ],
        "scopes": agent.scopes,
        "retrieval": {
            key: getattr(agent, f"retrieval_{key}") for key in RetrievalKeys.model_fields
        },
        "context_policy": {
            "window_messages": agent.window_messages,
            "summarize_after_messages": agent.summarize_after_messages,
            "summarizer": agent.summarizer.name if agent.summarizer else None,
        },
        "memory": None if agent.memory_top_k is None else {"top_k": agent.memory_top_k},
        "state": _state_of(agent),
        "catalog": [_source_of(each) for each in _links(agent, "catalog_bindings")],
        "limits": {
            "steps": agent.limit_steps,
            "depth": agent.limit_depth,
            "seconds": agent.limit_seconds,
            "tokens": agent.limit_tokens,
            "cost_usd": None if cost_usd is None else money(cost_usd),
        },
        "visibility": agent.visibility,
        "organization": agent.organization.name if agent.organization else None,
        "audience": agent.audience,
        "category": agent.category,
        "tags": agent.tags,
        "extracts": _extracts_of(agent),
        "chained_action": _action_of(agent),
    }


def with_links(agents: Any) -> Any:
    """For a list that is only read: each kind of link is fetched once, for all its agents."""
    for name, related in _LINKS.items():
        links = getattr(Agent, name).field.model.objects.select_related(*related)
        # Without `to_attr`, Django would build a queryset for each agent.
        agents = agents.prefetch_related(Prefetch(name, links, to_attr=f"fetched_{name}"))
    return agents


def _links(agent: Agent, name: str) -> Any:
    fetched = getattr(agent, f"fetched_{name}", None)
    return getattr(agent, name).select_related(*_LINKS[name]) if fetched is None else fetched


def _binding_of(binding: ToolBinding) -> Json:
    keys = {
        "server": binding.server.name,
        "tools": binding.tools,
        "approve": binding.approve or None,
        "approvers": binding.approvers.name if binding.approvers else None,
    }
    return {key: value for key, value in keys.items() if value is not None}


def _state_of(agent: Agent) -> Json | None:
    if agent.state_namespace is None:
        return None
    keys = {key: getattr(agent, f"state_{key}") for key in StateKeys.model_fields}
    return keys | {"namespace": agent.state_namespace.name}


def _source_of(binding: CatalogBinding) -> Json:
    return {
        "source": binding.source.name,
        "capabilities": binding.capabilities,
        "partitions": binding.partitions,
        "budgets": {"queries": binding.queries, "rows": binding.rows},
        "minutes": binding.minutes,
        "writes": binding.writes,
    }


def _extracts_of(agent: Agent) -> Json | None:
    keys = {"origin": agent.extracts_origin, "doctype": agent.extracts_doctype}
    return keys if agent.extracts_origin else None


def _action_of(agent: Agent) -> Json | None:
    server = f"{agent.action_server.name}." if agent.action_server else ""
    keys = {"kind": agent.action_kind, "target": server + agent.action_target}
    return keys if agent.action_kind else None


def document_of(agent: Agent) -> Json:
    """Unset keys are written as null, so that putting this back undoes any later edit."""
    return {
        "type": "object",
        "name": agent.name,
        "description": agent.prompt.body,
        "model": str(agent.config.model),
        "settings": {key: getattr(agent.config, key) for key in SettingsKeys.model_fields},
        **shared_keys_of(agent),
        **({"properties": {}, "required": []} | (agent.output_schema or {})),
    }
