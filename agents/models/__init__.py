from agents.models.agent import ActionKind, Agent, Audience, Category
from agents.models.links import Load, SkillLink, SubAgentLink, ToolBinding
from agents.models.prompt import Prompt
from agents.models.revision import Publication, Revision
from agents.models.sharing import Visibility
from agents.models.skill import Skill

__all__ = [
    "ActionKind",
    "Agent",
    "Audience",
    "Category",
    "Load",
    "Prompt",
    "Publication",
    "Revision",
    "Skill",
    "SkillLink",
    "SubAgentLink",
    "ToolBinding",
    "Visibility",
]
