from agents.models.agent import Agent, Audience, ToolBinding, Visibility
from agents.models.prompt import Prompt
from agents.models.revision import Revision

__all__ = ["Agent", "Audience", "Prompt", "Revision", "ToolBinding", "Visibility"]
