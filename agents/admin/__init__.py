"""The console's pages for agents and prompt versions."""

from agents.admin import agents, prompts, skills, used_by

__all__ = ["agents", "prompts", "skills", "used_by"]
