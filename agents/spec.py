"""What a run executes: one revision of an agent, parsed and frozen.

Stored revisions are never rewritten, so a key may be added with a default but never renamed.
"""

from decimal import Decimal
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Json

from providers.calls import DEFAULT_MAX_TOKENS

WITHHELD_SKILL = "[You may not read this skill.]"


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class PromptSpec(Frozen):
    id: int
    name: str
    version: int
    body: str


class ModelSpec(Frozen):
    id: int
    api_name: str
    provider_id: int
    provider: str

    def __str__(self) -> str:
        return f"{self.provider}:{self.api_name}"


class Settings(Frozen):
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int = DEFAULT_MAX_TOKENS
    extra: dict[str, Any] = {}


class BindingSpec(Frozen):
    server_id: int
    server: str
    tools: tuple[str, ...] | None = None
    approve: tuple[str, ...] = ()
    approvers_id: int | None = None
    approvers: str | None = None


class SkillSpec(Frozen):
    id: int
    name: str
    load: Literal["always", "match", "on_request"]
    description: str
    content: str


class SubAgentSpec(Frozen):
    id: int
    name: str


class ActionSpec(Frozen):
    kind: Literal["tool", "handler", "pg_function", "workflow"]
    target: str
    server_id: int | None = None
    server: str | None = None


class Extracts(Frozen):
    origin: str
    doctype: str


class Retrieval(Frozen):
    mode: Literal["auto", "tool", "both", "off"] | None = None  # None is auto, if there are scopes
    top_k: int = 6
    max_distance: float | None = None


class ContextPolicy(Frozen):
    window_messages: int = 40
    summarize_after_messages: int = 40  # 0 is off
    summarizer_id: int | None = None  # None is the built-in prompt, on the agent's own model
    summarizer: str | None = None


class MemorySpec(Frozen):
    top_k: int = 5


class StateSpec(Frozen):
    """A budget that is None is the installation's."""

    namespace_id: int
    namespace: str
    views: int | None = None
    rows: int | None = None
    chars: int | None = None
    approve: bool = False


class CatalogBudgets(Frozen):
    queries: int = 40
    rows: int = 50_000


class CatalogSpec(Frozen):
    source_id: int
    source: str
    capabilities: tuple[str, ...] | Literal["*"] = "*"
    partitions: dict[str, tuple[str, ...]] = {}
    budgets: CatalogBudgets = CatalogBudgets()
    minutes: int | None = None
    writes: Literal["allow", "approve", "deny"] = "allow"


class Limits(Frozen):
    steps: int = 25
    depth: int = 3
    seconds: int = 600
    tokens: int | None = None
    cost_usd: Decimal | None = None


class AgentSpec(Frozen):
    format: Literal[1]
    summary: str = ""
    prompt: PromptSpec
    model: ModelSpec
    fallbacks: tuple[ModelSpec, ...] = ()
    settings: Settings
    tools: tuple[BindingSpec, ...] = ()
    skills: tuple[SkillSpec, ...] = ()
    sub_agents: tuple[SubAgentSpec, ...] = ()
    output_schema: Json[dict[str, Any]] | None = None
    chained_action: ActionSpec | None = None
    audience: str = "user"
    category: str = "assistant"
    tags: tuple[str, ...] = ()
    extracts: Extracts | None = None
    scopes: tuple[str, ...] = ()
    retrieval: Retrieval = Retrieval()
    context_policy: ContextPolicy
    memory: MemorySpec | None = None
    state: StateSpec | None = None
    catalog: tuple[CatalogSpec, ...] = ()
    limits: Limits
