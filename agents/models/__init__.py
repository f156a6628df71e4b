from agents.models.agent import ActionKind, Agent, Audience, Category
from agents.models.function import AllowedFunction
from agents.models.links import FallbackLink, Load, SkillLink, SubAgentLink, ToolBinding
from agents.models.prompt import Prompt
from agents.models.push import PushRecord
from agents.models.querying import CatalogBinding
from agents.models.revision import Publication, Revision
from agents.models.sharing import Visibility
from agents.models.skill import Skill

__all__ = [
    "ActionKind",
    "Agent",
    "AllowedFunction",
    "Audience",
    "CatalogBinding",
    "Category",
    "FallbackLink",
    "Load",
    "Prompt",
    "Publication",
    "PushRecord",
    "Revision",
    "Skill",
    "SkillLink",
    "SubAgentLink",
    "ToolBinding",
    "Visibility",
]
