"""The door /mcp, which serves each caller their agents as MCP tools."""
