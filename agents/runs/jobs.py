"""Where workers look for this app's kinds of job."""

from agents.runs.actions.firing import fire_action

__all__ = ["fire_action"]
