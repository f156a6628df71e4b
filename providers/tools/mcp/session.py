"""MCP over any transport, in any protocol revision that the official SDK speaks."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import httpx2
import mcp_types
from mcp import Client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from core.text import storable, storable_json
from providers.budget import LimitReached
from providers.messages import Json
from providers.tools.binding import ServerBinding
from providers.tools.credentials import Credentials, client_for
from providers.tools.in_process import IN_PROCESS
from providers.tools.mcp import peers, stdio
from providers.tools.mcp.results import as_output
from providers.tools.mcp.sources import sources_in
from providers.tools.models import Transport
from providers.tools.mounts import TOKEN_REFUSED, TOKEN_WANTED, ServerUnavailable
from providers.tools.tool import CallContext, Mishap, Output, Progress, Tool

MAX_RESPONSE_BYTES = 16 * 2**20
MAX_PAGES = 100
MAX_PROGRESS_CHARS = 500
# Over legacy SSE, one response carries every answer of a run.
SSE_BYTES = 256 * 2**20
SSE_SECONDS = 24 * 3600


class _EndlessList(Exception):
    pass


class Session:
    def __init__(self, binding: ServerBinding, is_older: bool = False) -> None:
        """`is_older` goes straight to the handshake, and over HTTP to legacy SSE."""
        self._binding = binding
        self._transport = binding.transport
        if is_older and binding.transport == Transport.HTTP:
            self._transport = Transport.SSE
        is_sse = self._transport == Transport.SSE
        self._server, self._cites = binding.name, binding.emits_citations
        self._http = client_for(
            binding,
            max_bytes=SSE_BYTES if is_sse else MAX_RESPONSE_BYTES,
            # A backstop: whoever waits gives up first.
            timeout=SSE_SECONDS if is_sse else 2 * binding.timeout_seconds,
        )
        # The SDK hides the HTTP status, which is often the only clue to a failure.
        self._http.event_hooks["response"].append(self._note_status)
        self._status = 200
        mode = "legacy" if is_older or is_sse else "auto"
        self._client = Client(self._target(), mode=mode, cache=None, validate_tool_results=False)
        self._is_open = False

    @property
    def may_be_older(self) -> bool:
        """After a failure. Some old commands exit when they are asked for the newest revision."""
        if self._transport == Transport.HTTP:
            return self._status in (400, 404, 405)
        return self._transport == Transport.STDIO

    def _target(self) -> Any:
        url, http = self._binding.url, self._http
        if self._transport == Transport.STDIO:
            return stdio.started(self._binding)
        if url in IN_PROCESS:
            return IN_PROCESS[url]()
        if self._transport == Transport.SSE:
            lend: Any = lambda **_: nullcontext(http)  # noqa: E731
            return sse_client(url, httpx_client_factory=lend, max_sse_event_size=MAX_RESPONSE_BYTES)
        return streamable_http_client(
            url, http_client=http, max_sse_event_size=None, keep_open_on_network_error=True
        )

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        async with self._http, self._client:
            self._is_open = True
            try:
                yield
            finally:
                self._is_open = False

    async def list_tools(self) -> list[Tool]:
        """Sorted by name, so that a server that shuffles them cannot spoil the prompt cache."""
        listed: dict[str, mcp_types.Tool] = {}
        cursor = None
        for _ in range(MAX_PAGES):
            page = await self._client.list_tools(cursor=cursor)
            listed |= {tool.name: tool for tool in page.tools}
            if not (cursor := page.next_cursor):
                return [self._as_tool(listed[name]) for name in sorted(listed)]
        raise _EndlessList

    def explain(self, error: BaseException) -> str:
        """Why connecting or listing failed, in our own words."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, ServerUnavailable):
            return error.cause
        if isinstance(error, httpx2.TransportError) and not isinstance(error, httpx2.SSEError):
            return str(error)
        if isinstance(error, ConnectionClosedError) and self._transport == Transport.STDIO:
            return "Its command ended. What it printed is in the product's log."
        if isinstance(error, _EndlessList):
            return f"Its list of tools is longer than {MAX_PAGES} pages."
        if isinstance(error, ConnectionClosedError):
            return _why_closed(error)
        if self._status in (401, 403):
            has_token = self._binding.token or self._binding.credentials != Credentials()
            return TOKEN_REFUSED if has_token else TOKEN_WANTED
        if 300 <= self._status < 400:
            return "It redirects to another address. Enter that one instead."
        if self._status >= 400:
            return f"It answered with HTTP status {self._status}."
        if isinstance(error, MCPError) and error.code == mcp_types.INTERNAL_ERROR:
            return "It reported an internal error."
        return (
            "It does not answer as an MCP server with tools does."
            " An admin should check how it is set up."
        )

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST" or self._transport == Transport.SSE:
            self._status = response.status_code

    def _as_tool(self, listed: mcp_types.Tool) -> Tool:
        return Tool(
            name=storable(listed.name),
            description=storable(listed.description or listed.title or ""),
            input_schema=storable_json(listed.input_schema),
            run=partial(self._call, listed.name),
            server=self._server,
            read_only=bool(listed.annotations and listed.annotations.read_only_hint),
            agent=self._agent_behind(listed.name),
            rehearses=self._binding.serves_agents and peers.REHEARSES in (listed.meta or {}),
        )

    def _agent_behind(self, tool: str) -> str:
        return peers.agent_named(tool) if self._binding.serves_agents else ""

    async def _call(self, name: str, arguments: Json, context: CallContext) -> Output:
        if not self._is_open:
            closed = "The connection is closed, so the tool was not run."
            return self._failure(closed, Mishap.NOT_TAKEN)
        if not (agent := self._agent_behind(name)):
            return await self._send(name, arguments, context)
        await asyncio.sleep(0)  # the other calls of the same reply take their steps first
        try:
            errand = peers.Errand(agent, context)
        except LimitReached as error:
            return Output(error.message, is_error=True, was_made=False)
        with closing(errand):
            return await self._send(name, arguments, context, errand)

    async def _send(
        self, name: str, arguments: Json, context: CallContext, errand: peers.Errand | None = None
    ) -> Output:
        meta: Any = errand.meta if errand else None
        try:
            result = await self._client.call_tool(
                name, arguments, progress_callback=partial(_report, context), meta=meta
            )
        except ConnectionClosedError as error:
            doubt = f"{_why_closed(error)} The call may still have taken effect."
            return self._failure(doubt, Mishap.UNANSWERED)
        except MCPError as error:
            if errand and error.code == mcp_types.INVALID_PARAMS:  # so no run began
                errand.release()
            return self._failure(error.message, Mishap.of_status(self._status))
        except ValueError:  # pydantic's ValidationError
            return self._failure("Its answer is not a valid tool result.")
        has_images = any(block.type == "image" for block in result.content)
        output = await asyncio.to_thread(as_output, result) if has_images else as_output(result)
        output = errand.settle(output, result.meta) if errand else output
        is_cited = self._cites and not output.is_error
        return replace(output, sources=sources_in(result)) if is_cited else output

    def _failure(self, cause: str, mishap: Mishap | None = None) -> Output:
        message = f"The call to the server “{self._server}” failed. {cause}"
        return Output(message, is_error=True, mishap=mishap)


async def _report(
    context: CallContext, progress: float, total: float | None, message: str | None
) -> None:
    if math.isfinite(progress + (total or 0)):
        context.report(Progress(progress, total, storable(message or "")[:MAX_PROGRESS_CHARS]))


def _why_closed(error: ConnectionClosedError) -> str:
    # The outbound client's messages name no address.
    is_ours = isinstance(error.__cause__, httpx2.TransportError)
    return str(error.__cause__) if is_ours else "The connection was lost."
