"""The vendors' formats, which never leave this package. A provider's kind picks one."""

from providers.calls import Connection
from providers.wire.anthropic_messages import AnthropicMessages
from providers.wire.azure import Azure
from providers.wire.base import RESERVED_EXTRA_KEYS, Wire
from providers.wire.chat_completions import ChatCompletions
from providers.wire.local import Local
from providers.wire.mistral import Mistral
from providers.wire.responses import Responses
from providers.wire.unknown import Unknown

__all__ = ["RESERVED_EXTRA_KEYS", "WIRES", "default_base_url", "needs_key", "wire_of", "wire_to"]

WIRES: dict[str, type[Wire]] = {
    "openai": Responses,
    "anthropic": AnthropicMessages,
    "mistral": Mistral,
    "azure": Azure,
    "openai-compatible": ChatCompletions,
    "local": Local,
}


def wire_of(kind: str) -> type[Wire]:
    return WIRES.get(kind, Unknown)


def wire_to(connection: Connection) -> Wire:
    return wire_of(connection.kind)(connection)


def default_base_url(kind: str) -> str:
    """Empty for a kind that has no address of its own, and so must be given one."""
    return wire_of(kind).default_base_url


def needs_key(kind: str) -> bool:
    return wire_of(kind).needs_key
