"""OpenAPI documents written in a line, and a service that records what it is sent."""

import json
from contextlib import asynccontextmanager
from types import SimpleNamespace

from aiohttp import web
from aiohttp.test_utils import RawTestServer


def document(paths, schemas=None, **more):
    return {"openapi": "3.0.3", "paths": paths, "components": {"schemas": schemas or {}}, **more}


def parameter(name, place, schema=None, **more):
    return {"name": name, "in": place, "schema": schema or {"type": "string"}, **more}


def body(schema, media_type="application/json", **more):
    return {"required": True, "content": {media_type: {"schema": schema, **more}}}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def thing(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


@asynccontextmanager
async def service(described):
    """Serves the document at `url`, and gives `answer()` at any other address."""
    state = SimpleNamespace(document=described, etag=None, fetches=[], calls=[])
    state.answer = lambda: web.json_response({"ok": True})

    async def handle(request):
        if request.path != "/docs/api.json":
            sent = await request.read()
            state.calls.append(
                SimpleNamespace(
                    line=f"{request.method} {request.raw_path}", headers=request.headers, body=sent
                )
            )
            return state.answer()
        state.fetches.append(request.headers)
        if state.etag and request.headers.get("If-None-Match") == state.etag:
            return web.Response(status=304)
        source = state.document if isinstance(state.document, str) else json.dumps(state.document)
        return web.Response(text=source, headers={"ETag": state.etag} if state.etag else {})

    async with RawTestServer(handle) as server:
        state.origin = f"http://127.0.0.1:{server.port}"
        state.url = f"{state.origin}/docs/api.json"
        yield state
