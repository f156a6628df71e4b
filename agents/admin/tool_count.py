"""Whether an agent has more tools than its model takes, going by its servers' last listings."""

from dataclasses import dataclass

from agents.models import Load, Revision
from agents.spec import AgentSpec
from providers.tools.listing import usable_names


@dataclass(frozen=True, slots=True)
class TooManyTools:
    count: int
    limit: int


def too_many_tools(revision: Revision) -> TooManyTools | None:
    if not (limit := revision.agent.config.model.tool_limit):
        return None
    spec = AgentSpec.model_validate(revision.spec)
    listed = usable_names([binding.server_id for binding in spec.tools])
    count = len(spec.sub_agents)
    count += spec.retrieval.mode in ("tool", "both")
    count += any(skill.load == Load.ON_REQUEST for skill in spec.skills)
    for binding in spec.tools:
        names = listed.get(binding.server_id, set(binding.tools or ()))
        count += len(names if binding.tools is None else names.intersection(binding.tools))
    return TooManyTools(count, limit) if count > limit else None
