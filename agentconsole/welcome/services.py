"""Makes the first agent. Nothing is stored until its model has begun to answer."""

import asyncio
from collections.abc import Awaitable
from contextlib import aclosing
from itertools import count
from typing import TypeVar

from asgiref.sync import async_to_sync

from agents.document import AgentChanges
from agents.models import Agent
from agents.services import save_agent
from core.accounts.caller import Caller
from core.errors import Conflict, Invalid
from core.writes import configuring
from providers import gateway
from providers.accounting import Purpose
from providers.budget import lone_call_budget
from providers.calls import Connection, Endpoint, Request
from providers.errors import ProviderError
from providers.messages import Message, Text
from providers.models import LanguageModel, ModelKind, Provider
from providers.probes import PROBE_SECONDS
from providers.services import save_model, save_provider, set_provider_key

T = TypeVar("T")

FIRST_AGENT = AgentChanges(
    name="assistant",
    summary="A general assistant.",
    description="You are a helpful assistant. Answer clearly and briefly.",
    visibility="public",
    is_default=True,
)


def chat_models_at(caller: Caller, connection: Connection) -> list[str]:
    caller.require_admin("ask a provider for its models")
    listed = _ask(gateway.list_models(connection), connection, suspect="base_url")
    return [model.api_name for model in listed if model.kind == ModelKind.CHAT]


def create_first_agent(caller: Caller, endpoint: Endpoint) -> Agent:
    caller.require_admin("add a provider")
    connection = endpoint.connection
    # Some servers list their models for anyone, so only a real call proves the key.
    _ask(_begin_a_reply(caller, endpoint), connection, suspect="api_name")
    with configuring(caller):
        if Agent.objects.exists():
            raise Conflict("An agent has been added meanwhile. Reload the page to see it.")
        name = _free_name(caller, connection.provider)
        provider = Provider(name=name, kind=connection.kind, base_url=connection.base_url)
        save_provider(caller, provider)
        set_provider_key(caller, provider, connection.api_key)
        model = LanguageModel(provider=provider, api_name=endpoint.api_name)
        save_model(caller, model)
        return save_agent(caller, None, FIRST_AGENT.model_copy(update={"model": str(model)}))


async def _begin_a_reply(caller: Caller, endpoint: Endpoint) -> None:
    request = Request(system="", messages=(Message("user", (Text("Hello"),)),), max_tokens=64)
    budget = lone_call_budget(caller, Purpose.TEST)
    async with aclosing(gateway.call_model(endpoint, request, budget)) as events:
        await anext(events)


@async_to_sync
async def _ask(question: Awaitable[T], connection: Connection, suspect: str) -> T:
    """A failure names the field to mend, which is `suspect` unless the signs point elsewhere."""
    try:
        return await asyncio.wait_for(question, PROBE_SECONDS)
    except TimeoutError as error:
        message = (
            f"There was no answer within {PROBE_SECONDS} seconds."
            " Check the address, and that the server is running."
        )
        raise Invalid(message, code="provider_unavailable", field="base_url") from error
    except ProviderError as error:
        if error.code == "provider_auth":
            message = "The key was refused." if connection.api_key else "The server wants a key."
            raise Invalid(message, code=error.code, field="api_key") from error
        fields = {"insufficient_quota": "api_key", "provider_unavailable": "base_url"}
        field = fields.get(error.code, suspect)
        message = error.reason.replace("base_url", "address")
        raise Invalid(message, code=error.code, field=field) from error


def _free_name(caller: Caller, stem: str) -> str:
    taken = set(Provider.objects.visible_to(caller).values_list("name", flat=True))
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)
