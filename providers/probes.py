"""Questions that an admin asks of a provider. Never call these inside a transaction."""

import asyncio
from dataclasses import dataclass

from asgiref.sync import async_to_sync

from core.accounts.caller import Caller
from core.errors import AppError
from providers import gateway
from providers.accounting import Purpose
from providers.budget import RunBudget, lone_call_budget
from providers.calls import Endpoint, Reply, Request
from providers.messages import Message, Text
from providers.models import LanguageModel, ModelKind, Provider

PROBE_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Verdict:
    ok: bool
    message: str


def offered_models(caller: Caller, provider: Provider) -> list[gateway.ListedModel]:
    caller.require_admin("ask a provider for its models")
    return async_to_sync(gateway.list_models)(provider.connection())


def try_model(caller: Caller, model: LanguageModel) -> Verdict:
    """Makes one small real call."""
    caller.require_admin("test models")
    budget = lone_call_budget(caller, Purpose.TEST)
    return async_to_sync(_try)(model.endpoint(), model.kind, model.dimensions, budget)


async def _try(endpoint: Endpoint, kind: str, dimensions: int | None, budget: RunBudget) -> Verdict:
    try:
        async with asyncio.timeout(PROBE_SECONDS):
            if kind == ModelKind.CHAT:
                return await _try_chat(endpoint, budget)
            return await _try_embedding(endpoint, dimensions, budget)
    except AppError as error:
        return Verdict(False, error.message)
    except TimeoutError:
        provider = endpoint.connection.provider
        return Verdict(False, f"{provider} did not answer within {PROBE_SECONDS} seconds.")


async def _try_chat(endpoint: Endpoint, budget: RunBudget) -> Verdict:
    question = Message("user", (Text("Reply with the one word: ready"),))
    request = Request(system="", messages=(question,), max_tokens=64)
    *_, reply = [event async for event in gateway.call_model(endpoint, request, budget)]
    said = reply.message.text.strip() if isinstance(reply, Reply) else ""
    return Verdict(True, f"{endpoint.api_name} answered" + (f": {said}" if said else "."))


async def _try_embedding(endpoint: Endpoint, dimensions: int | None, budget: RunBudget) -> Verdict:
    (vector,) = await gateway.embed(endpoint, ["ready"], budget)
    message = f"{endpoint.api_name} returns vectors of {len(vector)} dimensions"
    if dimensions in (None, len(vector)):
        return Verdict(True, f"{message}.")
    return Verdict(False, f"{message}, but its row says {dimensions}.")
