"""The ASGI application behind /v1."""

import asyncio
from contextlib import aclosing
from dataclasses import replace

from agents.chat.openai.requests import ChatRequest
from agents.chat.openai.responses import Completion, error_body, event, failure_of, postscript
from agents.chat.whereabouts import over_profile
from agents.models import Agent
from agents.runs.events import Failure, RunEnded
from agents.runs.live import LiveRun
from agents.runs.opening import TurnRequest
from agents.runs.turns import start_turn
from core.accounts.caller import Caller
from core.api.errors import as_app_error
from core.asgi import ClientLeft, Exchange, Receive, Scope, Send
from core.database import database_visit
from core.doors import Routes, follow_route
from core.errors import AppError, NotFound, RateLimited
from core.parsing import parse_as, parse_json
from providers.calls import Accepted, TextDelta
from providers.messages import Json


async def openai_door(scope: Scope, receive: Receive, send: Send) -> None:
    exchange = Exchange(scope, receive, send)
    try:
        await follow_route(ROUTES, exchange, await exchange.caller())
    except ClientLeft:
        pass
    except Exception as exception:
        await refuse(exchange, as_app_error(exception))


async def _list_models(exchange: Exchange, caller: Caller) -> None:
    await exchange.respond(200, {"object": "list", "data": await _models(caller)})


async def _show_model(exchange: Exchange, caller: Caller, name: str) -> None:
    if not (found := await _models(caller, name)):
        raise NotFound(f"There is no agent “{name}”.", code="model_not_found")
    await exchange.respond(200, found[0])


@database_visit
def _models(caller: Caller, name: str | None = None) -> list[Json]:
    if name is None:
        agents = Agent.objects.pickable_by(caller)
    else:
        agents = Agent.objects.visible_to(caller).filter(name=name, archived_at=None)
    return [
        {"id": id, "object": "model", "created": int(created.timestamp()), "owned_by": owner}
        for id, created, owner in agents.values_list("name", "created_at", "owner__username")
    ]


async def as_turn(request: ChatRequest, conversation: str | None) -> TurnRequest:
    if request.has_files:  # scaling an image would hold up every other stream
        return await asyncio.to_thread(request.as_turn, conversation)
    return request.as_turn(conversation)


async def begin(exchange: Exchange, caller: Caller, turn: TurnRequest) -> LiveRun:
    header = exchange.request.headers.get
    caller, notes = over_profile(caller, header("Accept-Language", ""), header("X-Timezone", ""))
    run = await start_turn(caller, replace(turn, notes=notes))
    exchange.headers |= {"X-Conversation-Id": str(run.conversation_id), "X-Run-Id": str(run.id)}
    return run


async def _complete(exchange: Exchange, caller: Caller) -> None:
    request = parse_as(ChatRequest, parse_json(await exchange.body()))
    turn = await as_turn(request, exchange.request.headers.get("X-Conversation-Id"))
    run = await begin(exchange, caller, turn)
    completion = Completion(run.id, request.model or run.agent_name)
    watcher = exchange.when_client_leaves(run.stop)
    try:
        if request.stream:
            await _stream(exchange, run, completion)
        ending = await asyncio.shield(run.ended)
    finally:
        watcher.cancel()
        run.stop()
    if failure := failure_of(ending):
        await fail(exchange, failure)
    elif request.stream:
        await exchange.stream(completion.closing(ending, with_usage=request.wants_usage), last=True)
    else:
        await exchange.respond(200, completion.whole(ending))


async def _stream(exchange: Exchange, run: LiveRun, completion: Completion) -> None:
    """Holds the headers until the provider answers or time is up, so a refusal is a status."""
    opening = completion.opening()
    async with exchange.keeping_alive(), aclosing(run.feed.read()) as events:
        async for happened in events:
            if isinstance(happened, Accepted) and opening:
                await exchange.stream(opening)
                opening = ""
            elif isinstance(happened, TextDelta):
                await exchange.stream(completion.text(happened.text))
            elif isinstance(happened, RunEnded) and (words := postscript(happened)):
                await exchange.stream(opening + completion.text(words))


async def refuse(exchange: Exchange, error: AppError) -> None:
    failure = Failure(error.code, error.message, error.status, retryable=error.status >= 500)
    if isinstance(error, RateLimited):
        exchange.headers["Retry-After"] = str(error.retry_after_seconds)
        failure = replace(failure, retryable=True)
    await fail(exchange, failure, error.field)


async def fail(exchange: Exchange, failure: Failure, param: str | None = None) -> None:
    body = error_body(failure, param)
    if exchange.is_streaming:
        await exchange.stream(event(body), last=True)
        return
    if not failure.retryable:
        exchange.headers["x-should-retry"] = "false"
    if failure.http_status == 401:
        exchange.headers["WWW-Authenticate"] = "Bearer"
    await exchange.respond(failure.http_status, body)


ROUTES: Routes = {
    ("POST", "/v1/chat/completions"): _complete,
    ("GET", "/v1/models"): _list_models,
    ("GET", "/v1/models/([^/]+)"): _show_model,
}
