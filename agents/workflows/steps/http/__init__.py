"""Sends an HTTP request."""

from agents.workflows.steps.http.kind import HttpStep

__all__ = ["HttpStep"]
