"""The console's pages for runs and conversations."""

from agents.runs.admin import cited_by, conversations, runs

__all__ = ["cited_by", "conversations", "runs"]
