"""MCP servers that are part of the product. They answer in whichever process calls them."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mcp.server import MCPServer

# By address. Give each one under .invalid, which can never be a real host's.
IN_PROCESS: dict[str, Callable[[], "MCPServer"]] = {}
