from collections.abc import Sequence

from agents.runs.skills.tags import tagged
from agents.spec import SkillSpec
from providers.messages import Json
from providers.tools.tool import CallContext, Output, Tool

READ_SKILL = "read_skill"
DESCRIPTION = "Gives the instructions of one of the skills that are listed for you."


def skill_tool(skills: Sequence[SkillSpec]) -> Tool:
    texts = {skill.name: tagged(skill.name, skill.content) for skill in skills}
    schema = {
        "type": "object",
        "properties": {"name": {"type": "string", "enum": list(texts)}},
        "required": ["name"],
    }

    async def run(arguments: Json, context: CallContext) -> Output:
        return Output(texts[arguments["name"]])

    return Tool(READ_SKILL, DESCRIPTION, schema, run, read_only=True)
