"""One module for each kind of step. Importing it here registers it."""

from agents.workflows.steps import (
    agent,
    approval,
    function,
    handler,
    http,
    search,
    tool,
    wait,
    workflow,
)

__all__ = ["agent", "approval", "function", "handler", "http", "search", "tool", "wait", "workflow"]
