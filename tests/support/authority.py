"""A strict little OAuth authorization server, and a tool server that trusts it.

Every code and refresh token works once, and using a refresh token twice ends its whole grant.
"""

import asyncio
import base64
import hashlib
import html
import secrets
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from tests.support.mcp_server import serve

CLIENT_ID, CLIENT_SECRET = "desk", "client-secret-91b3"


@dataclass
class Grant:
    person: str
    client_id: str
    resource: str | None
    is_ended: bool = False
    scope: str = ""


@dataclass
class Authority:
    url: str = ""
    lifetime: float = 3600
    delay: float = 0  # between spending a refresh token and answering
    is_down: bool = False
    metadata: dict = field(default_factory=dict)  # in place of the usual
    clients: dict = field(default_factory=lambda: {CLIENT_ID: {"client_secret": CLIENT_SECRET}})
    codes: dict = field(default_factory=dict)
    access: dict = field(default_factory=dict)
    refresh: dict = field(default_factory=dict)
    spent: dict = field(default_factory=dict)
    paths: list = field(default_factory=list)
    asked: list = field(default_factory=list)  # each token request's form

    def count(self, grant_type):
        return sum(form["grant_type"] == grant_type for form in self.asked)

    def approve(self, query, person):
        """Where the browser is sent back to."""
        registered = self.clients[query["client_id"]].get("redirect_uris")
        assert not registered or query["redirect_uri"] in registered
        assert (query["response_type"], query["code_challenge_method"]) == ("code", "S256")
        self.codes[code := secrets.token_urlsafe()] = (query, person)
        answer = {"code": code, "state": query["state"], "iss": self.url}
        return f"{query['redirect_uri']}?{urlencode(answer)}"

    async def handle(self, request):
        self.paths.append(path := request.url.path)
        if self.is_down:
            return Response(status_code=503)
        if path == "/register":
            self.clients[client_id := secrets.token_hex(8)] = await request.json()
            return JSONResponse({"client_id": client_id}, 201)
        form = dict(parse_qsl((await request.body()).decode()))
        match path, request.method:
            case "/.well-known/oauth-authorization-server", "GET":
                return JSONResponse(self._described() | self.metadata)
            case "/authorize", "GET":
                client = html.escape(self.clients[request.query_params["client_id"]]["client_name"])
                fields = "<label>Who <input name=person></label><button>Allow</button>"
                return HTMLResponse(f"<h1>{client}</h1><form method=post>{fields}</form>")
            case "/authorize", "POST":
                return RedirectResponse(self.approve(request.query_params, form["person"]), 303)
            case "/token", "POST":
                return await self._token(form, self._client_of(request, form))
            case "/revoke", "POST":
                self.refresh[form["token"]].is_ended = True
                return Response()
        return Response(status_code=404)

    def _described(self):
        return {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
            "registration_endpoint": f"{self.url}/register",
            "revocation_endpoint": f"{self.url}/revoke",
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none", "client_secret_basic"],
            "authorization_response_iss_parameter_supported": True,
        }

    def _client_of(self, request, form):
        client_id, secret = form.get("client_id"), None
        if basic := request.headers.get("authorization"):
            client_id, secret = base64.b64decode(basic.split()[1]).decode().split(":")
        known = self.clients.get(client_id)
        return client_id if known and known.get("client_secret") == secret else None

    async def _token(self, form, client_id):
        self.asked.append(form)
        if not client_id:
            return JSONResponse({"error": "invalid_client"}, 401)
        grant = self._redeem(form, client_id)
        if not grant or grant.is_ended or grant.client_id != client_id:
            return JSONResponse({"error": "invalid_grant"}, 400)
        if form.get("resource") != grant.resource:
            return JSONResponse({"error": "invalid_target"}, 400)
        spent_at = time.monotonic()
        while time.monotonic() < spent_at + self.delay:  # noqa: ASYNC110 (a test may shorten it)
            await asyncio.sleep(0.02)
        self.access[token := f"access-{secrets.token_hex(8)}"] = grant
        issued = {"access_token": token, "token_type": "Bearer", "expires_in": self.lifetime}
        if form["grant_type"] != "client_credentials":
            issued["refresh_token"] = f"refresh-{secrets.token_hex(8)}"
            self.refresh[issued["refresh_token"]] = grant
        return JSONResponse(issued)

    def _redeem(self, form, client_id):
        if form["grant_type"] == "client_credentials":
            return Grant(client_id, client_id, form.get("resource"))
        if token := form.get("refresh_token"):
            if token in self.spent:
                self.spent[token].is_ended = True
            elif token in self.refresh:
                self.spent[token] = self.refresh.pop(token)
            return self.spent.get(token)
        query, person = self.codes.pop(form["code"], ({}, None))
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        proof = base64.urlsafe_b64encode(digest).decode().rstrip("="), form["redirect_uri"]
        if proof == (query.get("code_challenge"), query.get("redirect_uri")):
            return Grant(
                person, query["client_id"], query.get("resource"), scope=query.get("scope", "")
            )
        return None


@contextmanager
def serve_authority():
    authority = Authority()
    routes = [Route("/{path:path}", authority.handle, methods=["GET", "POST"])]
    with serve(Starlette(routes=routes)) as served:
        authority.url = served.url.removesuffix("/mcp")
        yield authority


DOCUMENT = {
    "openapi": "3.1.0",
    "info": {"title": "Desk", "version": "1"},
    "paths": {"/whoami": {"get": {"operationId": "whoami", "responses": {}}}},
}


@dataclass
class Desk:
    """Offers `whoami` at /mcp and /sse, and by /openapi.json. With no authority it is open."""

    authority: Authority | None
    origin: str = ""
    needs_scope: str = ""  # besides the one that it advertises
    seen: list = field(default_factory=list)  # each request's headers

    @property
    def url(self):
        return f"{self.origin}/mcp"

    def person_of(self, headers):
        if not self.authority:
            return "anybody"
        grant = self.authority.access.get(headers.get("authorization", "").removeprefix("Bearer "))
        is_ours = grant and (grant.resource or self.origin).startswith(self.origin)
        return grant.person if is_ours and not grant.is_ended else None

    def answer(self, request):
        """None for a request that goes on to MCP."""
        self.seen.append(request.headers)
        path, metadata = request.url.path, "/.well-known/oauth-protected-resource"
        if self.authority and path.startswith(metadata):
            resource = self.origin + path.removeprefix(metadata)
            issuers = {"authorization_servers": [self.authority.url]}
            return JSONResponse({"resource": resource, "scopes_supported": ["desk"], **issuers})
        if path == "/openapi.json":
            return JSONResponse(DOCUMENT)
        if not (person := self.person_of(request.headers)):
            challenge = f'Bearer resource_metadata="{self.origin}{metadata}{path}"'
            return Response(status_code=401, headers={"WWW-Authenticate": challenge})
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self.needs_scope and self.needs_scope not in self.authority.access[token].scope.split():
            challenge = f'Bearer error="insufficient_scope", scope="{self.needs_scope}"'
            return Response(status_code=403, headers={"WWW-Authenticate": challenge})
        return (
            Response(f"You are {person}.", media_type="text/plain") if path == "/whoami" else None
        )


@contextmanager
def serve_desk(authority=None):
    from mcp.server import MCPServer
    from mcp.server.mcpserver import Context

    desk, server = Desk(authority), MCPServer("desk", log_level="WARNING")

    @server.tool(structured_output=False)
    def whoami(context: Context) -> str:
        """Says whose account this is."""
        return f"You are {desk.person_of(context.request_context.request.headers)}."

    streamable, legacy = server.streamable_http_app(), server.sse_app()

    async def app(scope, receive, send):
        answer = desk.answer(Request(scope)) if scope["type"] == "http" else None
        inner = streamable if scope.get("path", "/mcp") == "/mcp" else legacy
        await (answer or inner)(scope, receive, send)

    with serve(app) as served:
        desk.origin = served.url.removesuffix("/mcp")
        yield desk
