"""The sample's MCP server. Its warehouse is a file, which no order changes."""

import json
import secrets
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from agentconsole.sample import FOLDER

if TYPE_CHECKING:
    from mcp.server import MCPServer

ADDRESS = "http://parts.sample.invalid/mcp"

Part = Annotated[str, Field(description="Its code, such as CW-100, or its name.")]


@cache
def parts_server() -> "MCPServer":
    # The SDK is slow to load, and most processes never need it.
    from mcp.server import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp_types import ToolAnnotations

    server = MCPServer("sample-parts", log_level="WARNING")
    reads = ToolAnnotations(read_only_hint=True)
    catalogue: dict[str, dict[str, Any]] = json.loads((FOLDER / "parts.json").read_bytes())

    def find(part: str) -> dict[str, Any]:
        for code, facts in catalogue.items():
            if part.strip().casefold() in (code.casefold(), facts["name"].casefold()):
                return {"part": code, **facts}
        known = ", ".join(f"{code} ({facts['name']})" for code, facts in catalogue.items())
        raise ToolError(f"There is no such part. The catalogue has {known}.")

    @server.tool(annotations=reads)
    def warehouse_stock(part: Part) -> dict[str, Any]:
        """How many of a part are in stock."""
        return {key: value for key, value in find(part).items() if key != "eur"}

    @server.tool(annotations=reads)
    def part_price(part: Part) -> dict[str, Any]:
        """What one of a part costs, in euros."""
        return {key: value for key, value in find(part).items() if key != "in_stock"}

    @server.tool()
    def place_order(part: Part, quantity: Annotated[int, Field(ge=1)]) -> dict[str, Any]:
        """Orders a part that is in stock."""
        found = find(part)
        if quantity > found["in_stock"]:
            raise ToolError(f"Only {found['in_stock']} are in stock.")
        return {
            "order": f"SAMPLE-{secrets.token_hex(3).upper()}",
            "part": found["part"],
            "quantity": quantity,
            "total_eur": round(quantity * found["eur"], 2),
            "note": "This order is fictional. Nothing is kept, sent or charged.",
        }

    return server
