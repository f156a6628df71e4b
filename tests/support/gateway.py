"""Calls the gateway as the loop does, with the scripted model behind it."""

from dataclasses import dataclass, field

import pytest

from providers.budget import RunBudget
from providers.calls import Connection, Endpoint, Note, ReasoningDelta, Request, TextDelta
from providers.errors import ProviderError
from providers.gateway import call_model
from providers.messages import Message, Text, ToolResult, ToolSchema

KEY = "sk-scripted-0123456789"
ADD = ToolSchema("sums__add", "Adds.", {"type": "object", "properties": {"a": {"type": "number"}}})

each_format = pytest.mark.parametrize("kind", ["openai", "anthropic", "openai-compatible"])
each_kind = pytest.mark.parametrize(
    "kind", ["openai", "anthropic", "openai-compatible", "local", "azure", "mistral"]
)


def user(*texts):
    return Message("user", tuple(Text(text) for text in texts))


def assistant(*parts):
    return Message("assistant", tuple(Text(p) if isinstance(p, str) else p for p in parts))


def results(message, *contents):
    pairs = zip(message.calls, contents, strict=True)
    return Message("tool", tuple(ToolResult(call.id, content) for call, content in pairs))


def endpoint(scripted, kind, api_name=None, **connection):
    fields = {"base_url": scripted.base_url(kind), "api_key": KEY, **connection}
    api_name = api_name or ("mistral-scripted" if kind == "mistral" else "plain")
    return Endpoint(Connection("acme", kind, **fields), api_name)


def request(*messages, system="Be brief.", **fields):
    return Request(system, tuple(user(m) if isinstance(m, str) else m for m in messages), **fields)


@dataclass
class Outcome:
    budget: RunBudget = field(default_factory=lambda: RunBudget(steps=10))
    events: list = field(default_factory=list)
    error: ProviderError | None = None

    @property
    def reply(self):
        assert self.error is None
        return self.events[-1]

    @property
    def text(self):
        return "".join(event.text for event in self.events if isinstance(event, TextDelta))

    @property
    def reasoning(self):
        return "".join(event.text for event in self.events if isinstance(event, ReasoningDelta))

    @property
    def notes(self):
        return [event.code for event in self.events if isinstance(event, Note)]


async def ask(endpoint, *messages, **fields):
    outcome = Outcome()
    try:
        async for event in call_model(endpoint, request(*messages, **fields), outcome.budget):
            outcome.events.append(event)
    except ProviderError as error:
        outcome.error = error
    return outcome
