"""What a call cost, and how many tokens it took when the provider does not say."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache

from providers.calls import Connection, Endpoint, Request, Usage
from providers.images import count_images
from providers.messages import Image, Json, ToolCall, ToolResult
from providers.wire import wire_of

MILLION = 1_000_000
BYTES_PER_TOKEN = 4
TOKENS_PER_IMAGE = 1600  # about what vendors count for a megapixel
MOST_TOKENS_PER_IMAGE = 8000
MOST_TOKENS_PER_IMAGE_IN_4O_MINI = 2833 + 8 * 5667  # OpenAI's base count, and the most tiles
MOST_PREAMBLE_TOKENS = 1000  # with which a vendor introduces tools or an output format
MARKER_TOKENS = 4  # around a text that is embedded


def priced(endpoint: Endpoint, usage: Usage) -> Usage:
    """`usage` with its cost: at the model's own prices, else the published ones, else None."""
    input_price, output_price = endpoint.input_usd_per_million, endpoint.output_usd_per_million
    input_cost = output_cost = Decimal(0)
    if input_price is None or output_price is None:
        published = _published_costs(endpoint, usage)
        if published is None:
            return replace(usage, cost_usd=None)
        input_cost, output_cost = published
    if input_price is not None:
        input_cost = _own_input_cost(endpoint, input_price, usage)
    if output_price is not None:
        output_cost = output_price * usage.output_tokens / MILLION
    return replace(usage, cost_usd=input_cost + output_cost)


def cost_at_most(endpoint: Endpoint, tokens: int, max_tokens: int) -> Decimal | None:
    """What to set aside for a call, whose input may all be written to the cache."""
    plain = priced(endpoint, Usage(tokens, max_tokens)).cost_usd
    dearest = Usage(tokens, max_tokens, cache_write_tokens=tokens, reasoning_tokens=max_tokens)
    return None if plain is None else max(plain, priced(endpoint, dearest).cost_usd or plain)


def _own_input_cost(endpoint: Endpoint, input_price: Decimal, usage: Usage) -> Decimal:
    cost = input_price * usage.input_tokens
    for price, tokens in [
        (endpoint.cache_read_usd_per_million, usage.cache_read_tokens),
        (endpoint.cache_write_usd_per_million, usage.cache_write_tokens),
    ]:
        if price is not None:
            cost += (price - input_price) * tokens
    return cost / MILLION


def _published_costs(endpoint: Endpoint, usage: Usage) -> tuple[Decimal, Decimal] | None:
    import genai_prices

    connection = endpoint.connection
    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        output_reasoning_tokens=min(usage.reasoning_tokens, usage.output_tokens),
    )
    try:
        if vendor := wire_of(connection.kind).price_list:
            cost = genai_prices.calc_price(counts, endpoint.api_name, provider_id=vendor)
        else:  # by address, never by name alone: a model that one hosts oneself has no list price
            address = connection.base_url
            cost = genai_prices.calc_price(counts, endpoint.api_name, provider_api_url=address)
    except LookupError:
        return None
    # An entry with no price for tokens is a gap in the list, not a gift.
    return (cost.input_price, cost.output_price) if cost.total_price else None


@lru_cache(maxsize=2048)
def has_list_price(connection: Connection, api_name: str) -> bool:
    return _published_costs(Endpoint(connection, api_name), Usage(MILLION, MILLION)) is not None


def context_tokens(endpoint: Endpoint) -> int | None:
    """The model's window: its own figure, else the published one, else None."""
    kind, address = endpoint.connection.kind, endpoint.connection.base_url
    return endpoint.context_tokens or _published_window(kind, address, endpoint.api_name)


@lru_cache(maxsize=512)
def _published_window(kind: str, address: str, api_name: str) -> int | None:
    import genai_prices

    nothing = genai_prices.Usage(input_tokens=0)
    try:
        if vendor := wire_of(kind).price_list:
            listed = genai_prices.calc_price(nothing, api_name, provider_id=vendor)
        else:
            listed = genai_prices.calc_price(nothing, api_name, provider_api_url=address)
    except LookupError:
        return None
    return listed.model.context_window


def estimate_tokens(texts: Iterable[str]) -> int:
    """Counts bytes, not characters, because scripts with wide characters take more tokens."""
    return -(-sum(map(_bytes_in, texts)) // BYTES_PER_TOKEN)


def estimate_input_tokens(request: Request) -> int:
    return max(1, estimate_tokens(_texts_in(request)) + TOKENS_PER_IMAGE * count_images(request))


def most_input_tokens(api_name: str, request: Request, body: Json) -> int:
    """A token takes at least a byte, and the JSON around a message outweighs its markers."""
    parts = (part for message in request.messages for part in message.parts)
    images = [len(part.base64) for part in parts if isinstance(part, Image) and part.base64]
    text = _bytes_in(json.dumps(body, ensure_ascii=False)) - sum(images)
    preamble = MOST_PREAMBLE_TOKENS if request.tools or request.output_schema else 0
    each = MOST_TOKENS_PER_IMAGE_IN_4O_MINI if "4o-mini" in api_name else MOST_TOKENS_PER_IMAGE
    return text + preamble + each * len(images)


def most_embedded_tokens(texts: Iterable[str]) -> int:
    return sum(_bytes_in(text) + MARKER_TOKENS for text in texts)


def _bytes_in(text: str) -> int:
    return len(text.encode(errors="replace"))


def _texts_in(request: Request) -> Iterator[str]:
    yield request.system
    for tool in request.tools:
        yield from (tool.name, tool.description, json.dumps(tool.input_schema))
    for message in request.messages:
        for part in message.parts:
            if isinstance(part, ToolCall):
                yield from (part.name, part.arguments)
            elif not isinstance(part, Image):
                yield part.content if isinstance(part, ToolResult) else part.text
