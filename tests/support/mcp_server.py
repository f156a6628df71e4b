"""Real MCP servers on the official SDK, each on a loopback port and a thread of its own."""

import asyncio
import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

TOKEN = "mcp-test-token-4f1d"
HUGE_CHARS = 2_000_000


@dataclass
class Served:
    url: str
    kill: object  # drops every connection and stops listening, as a crash would


@dataclass
class McpServer:
    """Offers add, lookup, divide, slow, huge, picture and remember; only the last one writes."""

    url: str
    calls: list  # (tool, arguments), oldest first
    kill: object
    token: str | None = None


@contextmanager
def serve(app):
    """Serves an ASGI app, and yields the address of its /mcp."""
    import uvicorn

    loop = asyncio.new_event_loop()
    ready = threading.Event()

    class Server(uvicorn.Server):
        async def startup(self, sockets):
            await super().startup(sockets)
            ready.set()

    server = Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))

    def run():
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(server.serve([listener]))

    def crash():
        for listening in server.servers:
            listening.close()
        for connection in list(server.server_state.connections):
            connection.transport.abort()
        for task in server.server_state.tasks:
            task.cancel()
        server.should_exit = True

    def kill():
        if thread.is_alive():
            loop.call_soon_threadsafe(crash)
            thread.join(30)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        assert ready.wait(30), "the server did not start"
        try:
            yield Served(url, kill)
        finally:
            kill()


@contextmanager
def serve_tools(*, token=None, wrap=lambda app: app):
    """A server of one's own, to guard with a token, wrap in ASGI middleware or kill."""
    calls = []
    app = wrap(_tools(calls).streamable_http_app())
    with serve(_guarded(app, token) if token else app) as served:
        yield McpServer(served.url, calls, served.kill, token)


def _tools(calls):
    from mcp.server import MCPServer
    from mcp.server.mcpserver import Image
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp_types import ToolAnnotations

    class Recording(MCPServer):
        async def call_tool(self, name, arguments, context=None):
            calls.append((name, arguments))
            return await super().call_tool(name, arguments, context)

    server = Recording("test-tools", log_level="WARNING")
    reads = ToolAnnotations(read_only_hint=True)

    @server.tool(annotations=reads)
    def add(a: int, b: int) -> int:
        """Adds two whole numbers."""
        return a + b

    @server.tool(annotations=reads)
    def lookup() -> list[dict[str, str]]:
        """Finds passages."""
        return [{"title": "Tide tables", "url": "https://example.org/tides", "text": "High water"}]

    @server.tool(annotations=reads)
    def divide(a: int, b: int) -> float:
        """Divides a by b."""
        if b == 0:
            raise ToolError("division by zero")
        return a / b

    @server.tool(annotations=reads)
    async def slow(seconds: float) -> str:
        """Waits, and then answers."""
        await asyncio.sleep(seconds)
        return "done waiting"

    @server.tool(annotations=reads, structured_output=False)
    def huge(chars: int = HUGE_CHARS) -> str:
        """Answers at great length."""
        return "x" * chars

    @server.tool(annotations=reads)
    def picture() -> Image:
        """Draws a large picture."""
        return Image(data=b"\x89PNG\r\n\x1a\n" + bytes(500_000), format="png")

    @server.tool()
    def remember(fact: str) -> str:
        """Writes a fact down."""
        return f"remembered {fact}"

    return server


def _guarded(app, token):
    from starlette.responses import Response

    async def guard(scope, receive, send):
        credential = (b"authorization", f"Bearer {token}".encode())
        admitted = scope["type"] != "http" or credential in scope["headers"]
        refusal = Response(status_code=401, headers={"WWW-Authenticate": "Bearer"})
        await (app if admitted else refusal)(scope, receive, send)

    return guard


@pytest.fixture(scope="session")
def mcp_server():
    """Shared by the whole session. Its `.calls` are those of the present test."""
    with serve_tools() as server:
        yield server


@pytest.fixture(scope="session")
def guarded_mcp_server():
    """The same tools, for those who send `.token`."""
    with serve_tools(token=TOKEN) as server:
        yield server


@pytest.fixture(autouse=True)
def forget_earlier_calls(request):
    for name in {"mcp_server", "guarded_mcp_server"} & set(request.fixturenames):
        request.getfixturevalue(name).calls.clear()
