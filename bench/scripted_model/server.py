"""Routes, the record of requests, and the faults that strike any format alike."""

import asyncio
import json
from collections import deque
from functools import partial
from types import ModuleType

from aiohttp import web
from aiohttp.typedefs import Handler

from bench.scripted_model import anthropic_messages, catalogue, chat_completions, responses
from bench.scripted_model.script import (
    Failure,
    Json,
    Malformed,
    plan,
    refuse_output_format,
    require,
)

SEEN = web.AppKey("seen", deque[Json])
ENTRY = web.RequestKey("entry", Json)
FORMATS = {
    "chat/completions": chat_completions,
    "responses": responses,
    "messages": anthropic_messages,
}


def make_app() -> web.Application:
    app = web.Application(middlewares=[record], client_max_size=64 << 20)
    app[SEEN] = deque(maxlen=2000)
    for root in ("/v1", "/openai/v1"):
        for path, api in FORMATS.items():
            app.router.add_post(f"{root}/{path}", partial(answer, api))
        app.router.add_post(f"{root}/embeddings", catalogue.embeddings)
        app.router.add_get(f"{root}/models", catalogue.models)
    app.router.add_route("*", "/_requests", requests_seen)
    return app


async def answer(api: ModuleType, request: web.Request) -> web.StreamResponse:
    body = request[ENTRY]["body"]
    require(body.get("stream"), "only streamed replies are scripted")
    refuse_output_format(body)
    reply = plan(api.read(body))
    step = reply.step
    if "times" in step and sum(e["body"] == body for e in request.app[SEEN]) > step["times"]:
        step = {key: step[key] for key in step if key not in ("status", "cut", "error")}
    await asyncio.sleep(step.get("wait_ms", 0) / 1000)
    if "status" in step:
        raise Failure(step)
    events = step["raw"] if "raw" in step else list(api.events(body, reply))
    if step.get("cut") or "error" in step:
        events = events[: len(events) // 2]
    if "error" in step:
        events.append(api.error_event(step["error"]))
    return await stream(request, events, step)


async def stream(request: web.Request, events: list[Json | str], step: Json) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    delay = step.get("delay_ms", 0) / 1000
    words = 0
    try:
        await response.prepare(request)
        for event in events:
            frame = framed(event)
            if delay and _has_words(event):  # the first comes at once, and the rest at their pace
                await asyncio.sleep(delay if words else 0)
                words += 1
            await response.write(frame)
        if step.get("cut") is True and request.transport:
            request.transport.close()
        else:
            await response.write_eof()
    except ConnectionError:
        request[ENTRY]["abandoned"] = True
    return response


def framed(event: Json | str) -> bytes:
    if isinstance(event, str):
        return event.encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    # Characters go out unescaped, as the vendors send them; half of a pair can only be escaped.
    data = json.dumps(event, ensure_ascii=False)
    return f"{name}data: {data}\n\n".encode(errors="backslashreplace")


def _has_words(event: Json | str) -> bool:
    match event:
        case {"choices": [{"delta": {"content": text}}]} | {"delta": {"text": text}}:
            return bool(text)
        case {"type": "response.output_text.delta"}:
            return True
    return False


async def requests_seen(request: web.Request) -> web.Response:
    if request.method == "DELETE":
        request.app[SEEN].clear()
    return web.json_response(list(request.app[SEEN]))


@web.middleware
async def record(request: web.Request, handler: Handler) -> web.StreamResponse:
    if request.path == "/_requests":
        return await handler(request)
    entry = request[ENTRY] = {
        "path": request.path,
        "port": request.get_extra_info("peername", (None, None))[1],
        "query": dict(request.query),
        "headers": {name.lower(): value for name, value in request.headers.items()},
        "body": await request.json() if request.can_read_body else None,
    }
    request.app[SEEN].append(entry)
    try:
        return await handler(request)
    except (Malformed, KeyError, TypeError) as complaint:
        entry["malformed"] = repr(complaint)
        return refusal(Failure({"message": str(complaint), "code": "invalid_request_error"}))
    except Failure as failure:
        entry["refused"] = str(failure)
        return refusal(failure)


def refusal(failure: Failure) -> web.Response:
    error = {"type": failure.code, "code": failure.code, "message": str(failure)}
    body = {"type": "error", "error": error}
    return web.json_response(body, status=failure.status, headers=failure.headers)
