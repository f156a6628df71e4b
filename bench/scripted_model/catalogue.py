"""The list of models, and embeddings."""

import math
import re
import zlib

from aiohttp import web

from bench.scripted_model.script import Failure, require, step_named

DIMENSIONS = 64
CHAT_MODELS = ["plain", "reasoner", "words-200-20"]
OTHER_MODELS = ["text-embedding-scripted", "whisper-1"]
PAGE_SIZE = 2


async def models(request: web.Request) -> web.Response:
    if "anthropic-version" not in request.headers:
        row = {"object": "model", "created": 1, "owned_by": "scripted"}
        data = [{"id": name, **row} for name in CHAT_MODELS + OTHER_MODELS]
        return web.json_response({"object": "list", "data": data})
    start = CHAT_MODELS.index(after) + 1 if (after := request.query.get("after_id")) else 0
    names = CHAT_MODELS[start : start + PAGE_SIZE]
    row = {"type": "model", "created_at": "2026-01-01T00:00:00Z", "lifecycle": "active"}
    data = [{"id": name, "display_name": name.title(), **row} for name in names]
    ends = {"first_id": names[0], "last_id": names[-1], "has_more": names[-1] != CHAT_MODELS[-1]}
    return web.json_response({"data": data, **ends})


async def embeddings(request: web.Request) -> web.Response:
    body = await request.json()
    texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
    require(0 < len(texts) <= 2048 and all(texts), "input must hold 1 to 2048 texts, none empty")
    if "status" in (step := step_named(body["model"])):
        raise Failure(step)
    named = re.fullmatch(r"embed-(\d+)", body["model"])  # embed-768 is that wide
    width = int(named[1]) if named else DIMENSIONS
    data = [
        {"object": "embedding", "index": n, "embedding": _embed(text, width)}
        for n, text in enumerate(texts)
    ]
    usage = dict.fromkeys(("prompt_tokens", "total_tokens"), sum(len(t.split()) for t in texts))
    answer = {"object": "list", "model": body["model"], "data": data, "usage": usage}
    return web.json_response(answer)


def _embed(text: str, width: int) -> list[float]:
    counts = [0.0] * width
    for word in re.findall(r"\w+", text.lower()) or [""]:
        counts[zlib.crc32(word.encode()) % width] += 1
    length = math.hypot(*counts)
    return [count / length for count in counts]
