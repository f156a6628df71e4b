"""The ASGI application. A run never depends on its client, who may leave and come back."""

import asyncio
from contextlib import aclosing
from dataclasses import replace
from uuid import UUID

from ag_ui import core as ag
from django.db import IntegrityError

from agents.chat.ag_ui import following, routes, threads
from agents.chat.ag_ui.place import Place
from agents.chat.ag_ui.requests import as_chat_request
from agents.chat.ag_ui.teller import Teller
from agents.chat.openai.door import as_turn, begin, fail, refuse
from agents.chat.openai.requests import ChatRequest
from agents.chat.openai.responses import Completion, failure_of
from core.accounts.caller import Caller
from core.api.errors import as_app_error
from core.asgi import ClientLeft, Exchange, Receive, Scope, Send
from core.cancelling import cancel_for_good
from core.doors import Routes, follow_route
from core.errors import Conflict, Invalid, NotFound
from core.parsing import parse_as, parse_json


async def serve(scope: Scope, receive: Receive, send: Send) -> None:
    exchange = Exchange(scope, receive, send)
    try:
        await follow_route(ROUTES, exchange, await exchange.caller())
    except ClientLeft:
        pass
    except Exception as exception:
        error = as_app_error(exception)
        if exchange.is_streaming:
            # Not RUN_ERROR, since the run may be well. The client learns more by asking again.
            await exchange.stream(f": {error.code}\n\n", last=True)
        else:
            await refuse(exchange, error)


async def _chat(exchange: Exchange, caller: Caller) -> None:
    request = parse_as(ChatRequest, parse_json(await exchange.body()))
    turn = await as_turn(request, exchange.request.headers.get("X-Conversation-Id"))
    run = await begin(exchange, caller, turn)
    if request.stream:
        teller = Teller(Place(run.id), str(run.conversation_id))
        return await _stream(exchange, following.follow_started(caller, run, teller))
    ending = await asyncio.shield(run.ended)
    if failure := failure_of(ending):
        return await fail(exchange, failure)
    await exchange.respond(200, Completion(run.id, request.model or run.agent_name).whole(ending))


async def _run_agent(exchange: Exchange, caller: Caller, agent: str) -> None:
    request = parse_as(ag.RunAgentInput, parse_json(await exchange.body()))
    if not request.thread_id:
        raise Invalid("It is empty.", field="threadId")
    conversation_id, exists = await threads.conversation_of(caller, request.thread_id)
    if request.resume:
        place = await threads.resume(caller, conversation_id, request.resume)
        _name(exchange, conversation_id, place)
        teller = Teller(place, request.thread_id, request.run_id)
        return await _stream(exchange, following.follow_run(caller, conversation_id, teller))
    turn = await as_turn(as_chat_request(agent, request), str(conversation_id) if exists else None)
    try:
        run = await begin(exchange, caller, replace(turn, new_conversation_id=conversation_id))
    except IntegrityError:
        raise Conflict("This thread is still on its first turn.", code="turn_in_progress") from None
    teller = Teller(Place(run.id), request.thread_id, request.run_id)
    await _stream(exchange, following.follow_started(caller, run, teller))


async def _watch(exchange: Exchange, caller: Caller, conversation: str) -> None:
    try:
        conversation_id = UUID(conversation)
    except ValueError:
        raise NotFound(f"There is no conversation “{conversation}”.") from None
    last_id = exchange.request.headers.get("Last-Event-ID")
    after = Place.parse(last_id) if last_id else None
    place = await following.starting_place(caller, conversation_id, after)
    _name(exchange, conversation_id, place)
    await exchange.stream(": open\n\n")
    await _stream(exchange, following.follow_conversation(exchange.caller, conversation_id, place))


def _name(exchange: Exchange, conversation_id: UUID, place: Place | None) -> None:
    exchange.headers["X-Conversation-Id"] = str(conversation_id)
    if place:
        exchange.headers["X-Run-Id"] = str(place.run_id)


async def _stream(exchange: Exchange, texts: following.Text) -> None:
    async def write() -> None:
        async with exchange.keeping_alive(), aclosing(texts):
            async for text in texts:
                if text:
                    await exchange.stream(text)
        await exchange.stream("", last=True)

    writing = asyncio.create_task(write())
    watcher = exchange.when_client_leaves(lambda: cancel_for_good(writing))
    try:
        await asyncio.wait([writing])
    finally:
        watcher.cancel()
        cancel_for_good(writing)
    if not writing.cancelled():
        writing.result()


ROUTES: Routes = {
    ("POST", "/chat"): _chat,
    ("POST", routes.AGENT.pattern): _run_agent,
    ("GET", routes.EVENTS.pattern): _watch,
}
