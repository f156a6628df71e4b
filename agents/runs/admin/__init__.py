"""The console's pages for runs and conversations."""

from agents.runs.admin import cited_by, conversations, runs, schedules, state_block

__all__ = ["cited_by", "conversations", "runs", "schedules", "state_block"]
