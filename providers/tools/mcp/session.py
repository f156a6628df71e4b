"""MCP over streamable HTTP, in any protocol revision that the official SDK speaks."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial

import httpx2
import mcp_types
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from core.text import storable, storable_json
from providers.messages import Json
from providers.tools.binding import ServerBinding
from providers.tools.credentials import client_for
from providers.tools.in_process import IN_PROCESS
from providers.tools.invoke import CALL_SECONDS
from providers.tools.mcp.results import as_output
from providers.tools.mcp.sources import sources_in
from providers.tools.tool import CallContext, Output, Tool

MAX_RESPONSE_BYTES = 16 * 2**20
MAX_PAGES = 100


class _EndlessList(Exception):
    pass


class Session:
    def __init__(self, binding: ServerBinding) -> None:
        self._server, self._cites, url = binding.name, binding.emits_citations, binding.url
        self._http = client_for(
            binding,
            max_bytes=MAX_RESPONSE_BYTES,
            timeout=2 * CALL_SECONDS,  # a backstop: whoever waits gives up first
        )
        # The SDK hides the HTTP status, which is often the only clue to a failure.
        self._http.event_hooks["response"].append(self._note_status)
        self._status = 200
        transport = streamable_http_client(
            url, http_client=self._http, max_sse_event_size=None, keep_open_on_network_error=True
        )
        target = IN_PROCESS[url]() if url in IN_PROCESS else transport
        self._client = Client(target, cache=None, validate_tool_results=False)
        self._is_open = False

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
        if isinstance(error, _EndlessList):
            return f"Its list of tools is longer than {MAX_PAGES} pages."
        if isinstance(error, ConnectionClosedError):
            return _why_closed(error)
        if self._status in (401, 403):
            has_token = "Authorization" in self._http.headers
            return "It refused the token." if has_token else "It wants a token, and none is saved."
        if 300 <= self._status < 400:
            return "It redirects to another address. Enter that one instead."
        if self._status >= 400:
            return f"It answered with HTTP status {self._status}."
        if isinstance(error, MCPError) and error.code == mcp_types.INTERNAL_ERROR:
            return "It reported an internal error."
        return "It does not answer as an MCP server with tools does."

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._status = response.status_code

    def _as_tool(self, listed: mcp_types.Tool) -> Tool:
        return Tool(
            name=storable(listed.name),
            description=storable(listed.description or listed.title or ""),
            input_schema=storable_json(listed.input_schema),
            run=partial(self._call, listed.name),
            server=self._server,
            read_only=bool(listed.annotations and listed.annotations.read_only_hint),
        )

    async def _call(self, name: str, arguments: Json, context: CallContext) -> Output:
        if not self._is_open:
            return self._failure("The connection is closed, so the tool was not run.")
        try:
            result = await self._client.call_tool(name, arguments)
        except ConnectionClosedError as error:
            return self._failure(f"{_why_closed(error)} The call may still have taken effect.")
        except MCPError as error:
            return self._failure(error.message)
        except ValueError:  # pydantic's ValidationError
            return self._failure("Its answer is not a valid tool result.")
        output = as_output(result)
        is_cited = self._cites and not output.is_error
        return replace(output, sources=sources_in(result)) if is_cited else output

    def _failure(self, cause: str) -> Output:
        return Output(f"The call to the server “{self._server}” failed. {cause}", is_error=True)


def _why_closed(error: ConnectionClosedError) -> str:
    # The outbound client's messages name no address.
    is_ours = isinstance(error.__cause__, httpx2.TransportError)
    return str(error.__cause__) if is_ours else "The connection was lost."
