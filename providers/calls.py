"""One call to a model: where it goes, what it asks, and the events that come back."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from providers.messages import Json, Message, ToolSchema

DEFAULT_MAX_TOKENS = 4096


@dataclass(frozen=True, slots=True)
class Connection:
    """How to reach a provider. An empty `base_url` means the vendor's own."""

    provider: str
    kind: str
    base_url: str = ""
    api_key: str | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class Endpoint:
    """A model at a provider. A price that is None is looked up."""

    connection: Connection
    api_name: str
    input_usd_per_million: Decimal | None = None
    output_usd_per_million: Decimal | None = None
    takes_images: bool | None = None  # None is found out by trying
    max_tools: int | None = None
    context_tokens: int | None = None  # None is looked up
    cache_read_usd_per_million: Decimal | None = None  # None is the input price, if that is set
    cache_write_usd_per_million: Decimal | None = None

    def __str__(self) -> str:
        return f"{self.connection.provider}:{self.api_name}"


@dataclass(frozen=True, slots=True)
class Request:
    system: str
    messages: tuple[Message, ...]
    tools: tuple[ToolSchema, ...] = ()
    # False keeps the tools on show, so that the prefix is unchanged, but forbids calling them.
    may_call_tools: bool = True
    max_tokens: int = DEFAULT_MAX_TOKENS
    temperature: float | None = None
    top_p: float | None = None
    extra: Json = field(default_factory=dict)
    # The provider is asked to enforce as much of it as it can, which may be nothing.
    output_schema: Json | None = None


@dataclass(frozen=True, slots=True)
class Usage:
    """Input includes the cached tokens, and output the reasoning. An unknown cost is None."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    cost_usd: Decimal | None = Decimal(0)

    def __add__(self, other: "Usage") -> "Usage":
        ours, theirs = self.cost_usd, other.cost_usd
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cache_read_tokens + other.cache_read_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
            None if ours is None or theirs is None else ours + theirs,
        )


@dataclass(frozen=True, slots=True)
class Accepted:
    """The provider has taken the request and begun to answer."""


@dataclass(frozen=True, slots=True)
class TextDelta:
    text: str


@dataclass(frozen=True, slots=True)
class ReasoningDelta:
    text: str


@dataclass(frozen=True, slots=True)
class Reply:
    """The last event of a call that ended properly."""

    message: Message
    usage: Usage
    stop: Literal["end", "max_tokens", "refusal"] = "end"


@dataclass(frozen=True, slots=True)
class Note:
    """Something that came up short. It is told to people, never to the model."""

    code: str
    message: str


ModelEvent = Accepted | TextDelta | ReasoningDelta | Note | Reply
