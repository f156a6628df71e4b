"""The console's pages for runs and conversations."""

from agents.runs.admin import conversations, runs

__all__ = ["conversations", "runs"]
