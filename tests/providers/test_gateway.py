import asyncio
import socket
import subprocess
import sys
import traceback
from dataclasses import replace
from decimal import Decimal
from functools import partial
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from core import outbound
from providers import gateway
from providers.budget import LimitReached, RunBudget
from providers.calls import Accepted, Reply, TextDelta, Usage
from providers.errors import ProviderError
from providers.gateway import call_model, embed, list_models
from tests.support.gateway import KEY, ask, each_format, each_kind, endpoint, request
from tests.support.scripted import script


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The pauses between attempts, recorded instead of waited out."""
    taken = []

    async def sleep(seconds):
        taken.append(seconds)

    monkeypatch.setattr(gateway, "asyncio", SimpleNamespace(sleep=sleep))
    return taken


def at_a_dollar_a_token(endpoint):
    price = Decimal(1_000_000)
    return replace(endpoint, input_usd_per_million=price, output_usd_per_million=price)


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():  # noqa: ASYNC110 - the server is on another thread
            await asyncio.sleep(0.01)


@each_kind
async def test_a_call_is_accepted_then_streamed_then_priced_and_settled(scripted, kind):
    step = {"words": 3, "usage": {"input": 40, "output": 2}}
    outcome = await ask(at_a_dollar_a_token(endpoint(scripted, kind)), script(step))
    assert outcome.events[:-1] == [Accepted(), *map(TextDelta, ["w0 ", "w1 ", "w2 "])]
    assert (outcome.reply.message.text, outcome.reply.stop) == ("w0 w1 w2 ", "end")
    assert outcome.reply.usage == outcome.budget.spent == Usage(40, 2, cost_usd=Decimal(42))
    assert scripted.requests()[0]["headers"]["authorization"] == f"Bearer {KEY}"


@each_format
async def test_usage_is_estimated_when_the_server_gives_none(scripted, kind):
    said = script({"text": "x" * 400, "usage": False})
    usage = (await ask(endpoint(scripted, kind), said, system="y" * 4000)).reply.usage
    assert (usage.output_tokens, usage.cost_usd) == (100, None)
    assert 1100 < usage.input_tokens < 1120


async def test_a_call_over_budget_is_never_sent(scripted):
    budget = RunBudget(steps=1, tokens=100)
    with pytest.raises(LimitReached):
        await anext(call_model(endpoint(scripted, "openai"), request("x" * 1000), budget))
    assert scripted.requests() == [] and budget.spent == Usage()


@each_format
@pytest.mark.parametrize(
    ("step", "status", "code", "attempts"),
    [
        ({"status": 401}, 424, "provider_auth", 1),
        ({"status": 403}, 424, "provider_auth", 1),
        ({"status": 400, "message": "API key not valid."}, 424, "provider_auth", 1),
        ({"status": 402}, 429, "insufficient_quota", 1),
        ({"status": 429, "code": "insufficient_quota"}, 429, "insufficient_quota", 1),
        ({"status": 429, "code": "billing_not_active"}, 429, "insufficient_quota", 1),
        ({"status": 429, "code": "project_spend_limit_exceeded"}, 429, "insufficient_quota", 1),
        (
            {"status": 400, "message": "Your credit balance is too low"},
            429,
            "insufficient_quota",
            1,
        ),
        ({"status": 400}, 502, "provider_rejected", 1),
        ({"status": 404}, 502, "provider_rejected", 1),
        ({"status": 400, "code": "context_length_exceeded"}, 502, "context_too_long", 1),
        ({"status": 400, "message": "prompt is too long: 9 > 8"}, 502, "context_too_long", 1),
        ({"status": 413}, 502, "context_too_long", 1),
        ({"status": 429}, 502, "provider_unavailable", 3),
        ({"status": 500}, 502, "provider_unavailable", 3),
        ({"status": 529}, 502, "provider_unavailable", 3),
    ],
)
async def test_a_refusal_is_named_and_costs_nothing(scripted, kind, step, status, code, attempts):
    outcome = await ask(endpoint(scripted, kind), script(step))
    error = outcome.error
    assert (error.status, error.code, error.retryable) == (status, code, attempts > 1)
    assert '"acme"' in error.message and step.get("message", "scripted failure") in error.message
    assert len(scripted.requests()) == attempts
    assert outcome.events == [] and outcome.budget.spent == Usage()


@each_format
async def test_a_passing_fault_is_retried_with_growing_pauses(scripted, kind, pauses):
    outcome = await ask(endpoint(scripted, kind), script({"status": 503, "times": 2, "text": "hi"}))
    assert outcome.events == [Accepted(), TextDelta("hi"), outcome.reply]
    assert len(pauses) == 2 and pauses[0] < pauses[1] and 1.4 < sum(pauses) < 2.5


@pytest.mark.parametrize("headers", [{"Retry-After": "7"}, {"retry-after-ms": "7000"}])
async def test_retry_after_is_honoured(scripted, pauses, headers):
    step = {"status": 429, "headers": headers, "times": 1, "text": "hi"}
    assert (await ask(endpoint(scripted, "openai"), script(step))).text == "hi"
    assert pauses == [7]


@pytest.mark.parametrize("wait", ["3600", "inf", "Fri, 01 Jan 2100 00:00:00 GMT"])
async def test_a_long_retry_after_is_not_waited_out(scripted, pauses, wait):
    step = {"status": 429, "headers": {"Retry-After": wait}}
    outcome = await ask(endpoint(scripted, "anthropic"), script(step))
    assert (outcome.error.code, pauses) == ("provider_unavailable", [])


@pytest.mark.parametrize("wait", ["soon", "-5", "nan", ""])
async def test_a_senseless_retry_after_is_ignored(scripted, pauses, wait):
    step = {"status": 429, "headers": {"Retry-After": wait}, "times": 1, "text": "hi"}
    assert (await ask(endpoint(scripted, "openai"), script(step))).text == "hi"
    assert 0.4 < pauses[0] < 1


@each_format
async def test_a_server_that_is_down_is_an_outage(scripted, kind, pauses):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        outcome = await ask(endpoint(scripted, kind, base_url=address), "hi")
    assert outcome.error.code == "provider_unavailable" and "refused" in outcome.error.message
    assert len(pauses) == 2 and outcome.budget.spent == Usage()


@each_format
@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ({"cut": True}, "reply_cut_short"),
        ({"cut": "cleanly"}, "reply_cut_short"),
        ({"error": "overloaded_error"}, "provider_unavailable"),
    ],
)
async def test_a_fault_after_text_is_final_and_is_paid_for(scripted, kind, fault, code):
    outcome = await ask(endpoint(scripted, kind), script({"words": 40, "delay_ms": 1, **fault}))
    assert outcome.error.code == code and len(scripted.requests()) == 1
    assert outcome.text.startswith("w0 w1 ")
    assert not any(isinstance(event, Reply) for event in outcome.events)
    assert outcome.budget.spent.input_tokens > 0
    assert outcome.budget.spent.output_tokens == -(-len(outcome.text) // 4)


@each_format
async def test_a_fault_while_reasoning_is_retried_and_noted(scripted, kind):
    step = {"reasoning": "Let me see.", "text": "hi", "error": "overloaded_error", "times": 1}
    outcome = await ask(endpoint(scripted, kind), script(step))
    assert outcome.notes == ["reply_restarted"] and outcome.events.count(Accepted()) == 1
    assert [part.text for part in outcome.reply.message.parts] == ["Let me see.", "hi"]
    assert outcome.budget.spent.input_tokens > outcome.reply.usage.input_tokens


@each_format
async def test_closing_the_generator_closes_the_request_and_settles(scripted, kind):
    budget = RunBudget(steps=1)
    events = call_model(endpoint(scripted, kind, "words-500-10"), request("hi"), budget)
    while not isinstance(await anext(events), TextDelta):
        pass
    await events.aclose()
    assert budget.spent.input_tokens > 0 and budget.spent.output_tokens == 1
    await until(lambda: scripted.requests()[0].get("abandoned"))


@each_format
async def test_cancelling_before_the_first_event_pays_for_the_input(scripted, kind):
    budget = RunBudget(steps=1)
    asked = request(script({"words": 50, "delay_ms": 10, "wait_ms": 200}))
    task = asyncio.ensure_future(anext(call_model(endpoint(scripted, kind), asked, budget)))
    await until(scripted.requests)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert budget.spent.input_tokens > 0
    await until(lambda: scripted.requests()[0].get("abandoned"))


@each_format
@pytest.mark.parametrize("padding", [0, 390, 5000])
async def test_an_echoed_key_is_in_neither_message_nor_traceback(scripted, kind, padding):
    step = {"status": 401, "message": f"{'x' * padding}{KEY} is wrong"}
    error = (await ask(endpoint(scripted, kind), script(step))).error
    assert KEY[:6] not in "".join(traceback.format_exception(error))
    assert len(error.message) < 600


@pytest.mark.parametrize("kind", ["openai", "anthropic", "azure", "mistral"])
@pytest.mark.parametrize("key", [None, "", "sk-1\nX: y", "sk-é"])
async def test_a_hosted_provider_without_a_usable_key_is_not_called(scripted, kind, key):
    outcome = await ask(endpoint(scripted, kind, api_key=key), "hi")
    assert (outcome.error.status, outcome.error.code) == (424, "provider_auth")
    assert scripted.requests() == []


@pytest.mark.parametrize("address", ["", "my server", "http://"])
async def test_a_provider_without_an_address_says_so(scripted, address):
    outcome = await ask(endpoint(scripted, "local", base_url=address), "hi")
    assert outcome.error.code == "provider_rejected" and "base_url" in outcome.error.message


async def test_models_are_listed_with_their_kind_guessed(scripted):
    listed = await list_models(endpoint(scripted, "openai").connection)
    assert {model.api_name: model.kind for model in listed} == {
        "plain": "chat",
        "reasoner": "chat",
        "text-embedding-scripted": "embedding",
        "words-200-20": "chat",
    }


async def test_every_page_of_models_is_read(scripted):
    listed = await list_models(endpoint(scripted, "anthropic").connection)
    assert [model.label for model in listed] == ["Plain", "Reasoner", "Words-200-20"]
    assert len(scripted.seen) == 2


@pytest.mark.parametrize("kind", ["openai", "local", "azure", "mistral"])
async def test_embeddings_come_in_order_and_need_only_an_input_price(scripted, kind):
    model = replace(endpoint(scripted, kind), input_usd_per_million=Decimal(1_000_000))
    budget = RunBudget(steps=1)
    first, second, empty, again = await embed(model, ["red fox", "sea", "", "red fox"], budget)
    assert first == again != second and len(first) == len(empty) == 64
    assert budget.spent == Usage(input_tokens=5, cost_usd=Decimal(5))


@pytest.mark.parametrize(
    ("kind", "api_name", "code", "sent"),
    [
        ("openai", "fail-401", "provider_auth", 1),
        ("openai", "fail-500", "provider_unavailable", 3),
        ("anthropic", "plain", "provider_rejected", 0),
    ],
)
async def test_a_refused_embedding_costs_nothing(scripted, kind, api_name, code, sent):
    budget = RunBudget(steps=1)
    with pytest.raises(ProviderError) as raised:
        await embed(endpoint(scripted, kind, api_name), ["hi"], budget)
    assert (raised.value.code, len(scripted.requests()), budget.spent) == (code, sent, Usage())


def test_importing_the_gateway_loads_neither_django_nor_an_sdk(pytestconfig):
    heavy = "{'django', 'openai', 'anthropic', 'genai_prices'}"
    code = f"import sys, providers.gateway; print({heavy} & set(sys.modules))"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=pytestconfig.rootpath)
    assert printed.strip() == b"set()"


@each_format
async def test_an_oversized_response_is_not_asked_for_again(scripted, kind, monkeypatch):
    small = partial(outbound.client, max_bytes=100)
    monkeypatch.setattr("providers.wire.sdks.shared_client", small)
    error = (await ask(endpoint(scripted, kind), script({"words": 50}))).error
    assert (error.code, len(scripted.requests())) == ("provider_rejected", 1)


@each_format
async def test_a_server_that_never_answers_is_an_outage(scripted, kind, monkeypatch):
    monkeypatch.setattr("providers.wire.sdks.TIMEOUT", 0.02)
    error = (await ask(endpoint(scripted, kind), script({"wait_ms": 2000}))).error
    assert error.code == "provider_unavailable" and "in time" in error.message


@each_format
async def test_an_address_that_serves_a_web_page_says_to_check_it(scripted, kind):
    async def page(_):
        return web.Response(text="<html>Sign in</html>", content_type="text/html")

    async with RawTestServer(page) as server:
        model = endpoint(scripted, kind, base_url=str(server.make_url("/")))
        assert "base_url" in (await ask(model, "hi")).error.message
        with pytest.raises(ProviderError, match="base_url"):
            await list_models(model.connection)


@each_format
async def test_calls_share_one_connection(scripted, kind):
    for _ in range(3):
        await ask(endpoint(scripted, kind, "words-3-1"), "hi")
    assert len({entry["port"] for entry in scripted.requests()}) == 1
