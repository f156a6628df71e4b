"""One module for each kind of step. Importing it here registers it."""

from agents.workflows.steps import wait

__all__ = ["wait"]
