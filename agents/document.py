"""The keys of an agent's document.

A key that is left out keeps its value, at any depth. `null` takes a setting back to its default.
Lists and `extra` are replaced whole.
"""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from agents.models import Category
from knowledge.catalog.sources.grants import Budget, CatalogNames
from providers.messages import Json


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
