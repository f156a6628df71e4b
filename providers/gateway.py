"""The one place that every model call passes: it reserves, retries, prices and settles."""

import asyncio
import importlib
import random
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from decimal import Decimal
from typing import TypeVar

from providers.budget import RunBudget
from providers.calls import (
    Accepted,
    Connection,
    Endpoint,
    ModelEvent,
    Note,
    Reply,
    Request,
    TextDelta,
    Usage,
)
from providers.errors import ProviderError
from providers.pricing import estimate_input_tokens, estimate_tokens, priced
from providers.wire import wire_to
from providers.wire.base import ListedModel
from providers.wire.reader import Reader

T = TypeVar("T")

ATTEMPTS = 3
FIRST_PAUSE_SECONDS = 0.65
MAX_RETRY_AFTER_SECONDS = 10

RESTARTED = Note("reply_restarted", "The provider failed while reasoning, and was asked again.")


def preload() -> None:
    """Does the slow imports now, so that the first call does not stall the event loop."""
    for module in ("openai", "anthropic", "genai_prices.data", "core.outbound.transport"):
        importlib.import_module(module)


async def call_model(
    endpoint: Endpoint, request: Request, budget: RunBudget
) -> AsyncGenerator[ModelEvent, None]:
    """Yields Accepted, then notes and deltas, then one Reply; or raises ProviderError.

    Each attempt is reserved and settled, however it ends. Closing the generator closes the
    request, so iterate inside `contextlib.aclosing`.
    """
    wire = wire_to(endpoint.connection)
    body, notes = wire.compose(endpoint.api_name, request)
    estimate = priced(endpoint, Usage(input_tokens=estimate_input_tokens(request)))
    retries = _Retries()
    accepted = spoke = False
    while True:
        budget.reserve(estimate)
        reader = wire.reader()
        refused = reasoned = False
        try:
            async with aclosing(wire.stream(body, reader)) as stream:
                async for deltas in stream:
                    if not accepted:
                        accepted = True
                        yield Accepted()
                    while notes:
                        yield notes.pop(0)
                    for delta in deltas:
                        if isinstance(delta, TextDelta):
                            spoke = True
                        else:
                            reasoned = True
                        yield delta
            message, stop = reader.finish()
            break
        except ProviderError as error:
            failure, refused = error, not reader.begun
        finally:
            usage = Usage() if refused else _spent(endpoint, estimate, reader)
            budget.settle(usage)

        # Text that was sent cannot be taken back. Reasoning can: it is no part of the answer.
        if spoke:
            raise failure
        if refused and (concession := wire.concede(body, failure)):
            body = concession.body
            notes += concession.notes
            continue
        await retries.pause_or_raise(failure)
        if reasoned:
            notes.append(RESTARTED)
    yield Reply(message, usage, stop)


async def embed(endpoint: Endpoint, texts: Sequence[str], budget: RunBudget) -> list[list[float]]:
    """One vector for each text, in order, from a single request."""
    if not texts:
        return []
    wire = wire_to(endpoint.connection)
    endpoint = replace(endpoint, output_usd_per_million=Decimal(0))
    usage = priced(endpoint, Usage(input_tokens=estimate_tokens(texts)))
    budget.reserve(usage)
    try:
        vectors, tokens = await _retrying(lambda: wire.embed(endpoint.api_name, texts))
        if tokens:
            usage = priced(endpoint, Usage(input_tokens=tokens))
        return vectors
    except ProviderError:
        usage = Usage()
        raise
    finally:
        budget.settle(usage)


async def list_models(connection: Connection) -> list[ListedModel]:
    """The provider's chat and embedding models, by name."""
    listed = await _retrying(wire_to(connection).list_models)
    by_name = {model.api_name: model for model in listed}
    return [by_name[name] for name in sorted(by_name)]


def _spent(endpoint: Endpoint, estimate: Usage, reader: Reader) -> Usage:
    """What the provider counted, and an estimate of whatever it did not."""
    counted = reader.usage
    usage = replace(
        counted,
        input_tokens=counted.input_tokens or estimate.input_tokens,
        output_tokens=counted.output_tokens or estimate_tokens(reader.received()),
    )
    return priced(endpoint, usage)


class _Retries:
    def __init__(self) -> None:
        self.failures = 0

    async def pause_or_raise(self, error: ProviderError) -> None:
        self.failures += 1
        asked = error.retry_after_seconds or 0
        if not error.retryable or self.failures >= ATTEMPTS or asked > MAX_RETRY_AFTER_SECONDS:
            raise error
        backoff = FIRST_PAUSE_SECONDS * 2 ** (self.failures - 1) * random.uniform(0.75, 1.25)
        await asyncio.sleep(max(backoff, asked))


async def _retrying(attempt: Callable[[], Awaitable[T]]) -> T:
    retries = _Retries()
    while True:
        try:
            return await attempt()
        except ProviderError as error:
            await retries.pause_or_raise(error)
