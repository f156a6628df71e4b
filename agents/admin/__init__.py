"""The console's pages for agents and prompt versions."""

from agents.admin import agents, prompts

__all__ = ["agents", "prompts"]
