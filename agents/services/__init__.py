"""Changes to agents and prompts. The database writes the revision when each one commits."""

from agents.services.agents import delete_agent, save_agent
from agents.services.prompts import add_prompt_version

__all__ = ["add_prompt_version", "delete_agent", "save_agent"]
