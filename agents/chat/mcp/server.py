"""Hands one request to the SDK. Nothing outlives it, so any web process can take the next."""

import secrets
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp_types import CallToolRequestParams, CallToolResult, ListToolsResult, PaginatedRequestParams
from starlette.datastructures import Headers

from agents.chat.mcp.calling import CALLER, SESSION_HEADER, Context, call_agent
from agents.chat.mcp.cancelling import cancel_call
from agents.chat.mcp.catalog import call_operation
from agents.chat.mcp.listing import QUESTION_SCHEMA, list_tools
from core.accounts.caller import Caller
from core.asgi import Receive, Scope, Send
from knowledge.catalog.operations import OPERATIONS

CHECKED_AT_THE_DOOR = TransportSecuritySettings(enable_dns_rebinding_protection=False)


async def _list_tools(context: Context, params: PaginatedRequestParams | None) -> ListToolsResult:
    request: Any = context.request
    return await list_tools(request.scope[CALLER], params.cursor if params else None)


async def _call_tool(context: Context, params: CallToolRequestParams) -> CallToolResult:
    if not (operation := OPERATIONS.get(params.name)):
        return await call_agent(context, params)
    request: Any = context.request
    return await call_operation(request.scope[CALLER], operation, params.arguments, context.meta)


_server: Server[Any] = Server(
    "agentconsole",
    version=version("agentconsole"),
    instructions=(
        "Each tool named after an agent asks it one question. An agent remembers no earlier call."
        " Any others query business data: begin with describe_catalog."
    ),
    get_tool_input_schema=lambda name: QUESTION_SCHEMA,
    on_list_tools=_list_tools,
    on_call_tool=_call_tool,
)


async def serve(
    caller: Caller, body: bytes, parsed: Any, scope: Scope, receive: Receive, send: Send
) -> None:
    added = []
    match parsed:
        case {"method": "initialize"}:
            added.append((SESSION_HEADER.encode(), secrets.token_hex(16).encode()))
        case {"method": "notifications/cancelled", "params": {"requestId": request_id}}:
            await cancel_call(caller, Headers(scope=scope).get(SESSION_HEADER, ""), request_id)
    unread = [{"type": "http.request", "body": body}]

    async def receive_again() -> Any:
        return unread.pop() if unread else await receive()

    async def send_with_headers(message: Mapping[str, Any]) -> None:
        if message["type"] == "http.response.start":
            message = {**message, "headers": [*message["headers"], *added]}
        await send(message)

    # One for each request, since Daphne has no lifespan in which a lasting one could run.
    manager = StreamableHTTPSessionManager(
        _server, stateless=True, security_settings=CHECKED_AT_THE_DOOR
    )
    async with manager.run():
        await manager.handle_request({**scope, CALLER: caller}, receive_again, send_with_headers)
