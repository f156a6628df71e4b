"""The skills of one turn. Their text is the revision's, and who may see them is read live."""

from dataclasses import dataclass

from agents.models import Skill
from agents.runs.skills.matching import matching
from agents.spec import AgentSpec, SkillSpec
from core.accounts.caller import Caller
from providers.calls import Note

MAX_MATCHED = 3

LEFT_OUT = Note(
    "skill_unavailable",
    "Some of the agent's skills were left out: the caller may not see them, or they were deleted.",
)
TOO_MANY = Note(
    "skills_cut", f"More skills matched the message than the {MAX_MATCHED} that were shown."
)


@dataclass(frozen=True, slots=True)
class TurnSkills:
    pinned: tuple[SkillSpec, ...] = ()
    matched: tuple[SkillSpec, ...] = ()
    on_request: tuple[SkillSpec, ...] = ()
    notes: tuple[Note, ...] = ()

    @property
    def ids(self) -> dict[str, int]:
        return {skill.name: skill.id for skill in (*self.pinned, *self.matched, *self.on_request)}


def choose_skills(caller: Caller, spec: AgentSpec, message: str, use_tools: bool) -> TurnSkills:
    if not spec.skills:
        return TurnSkills()
    rows = Skill.objects.visible_to(caller).filter(id__in=[skill.id for skill in spec.skills])
    visible = set(rows.values_list("id", flat=True))

    def loaded(how: str) -> tuple[SkillSpec, ...]:
        return tuple(skill for skill in spec.skills if skill.load == how and skill.id in visible)

    matched = matching(loaded("match"), message)
    notes = [LEFT_OUT] if len(visible) < len(spec.skills) else []
    notes += [TOO_MANY] if len(matched) > MAX_MATCHED else []
    on_request = loaded("on_request") if use_tools else ()
    return TurnSkills(loaded("always"), tuple(matched[:MAX_MATCHED]), on_request, tuple(notes))
