"""Changes to agents and prompts. The database writes the revision when each one commits."""

from agents.services.agents import delete_agent, save_agent
from agents.services.prompts import add_prompt_version
from agents.services.revisions import publish_agent, roll_back_agent, unpublish_agent

__all__ = [
    "add_prompt_version",
    "delete_agent",
    "publish_agent",
    "roll_back_agent",
    "save_agent",
    "unpublish_agent",
]
