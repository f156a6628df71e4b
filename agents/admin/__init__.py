"""The console's pages for agents and prompt versions."""

from agents.admin import agents, functions, prompts, skills, used_by

__all__ = ["agents", "functions", "prompts", "skills", "used_by"]
