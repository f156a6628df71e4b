"""Changes to skills, and who may read the copies of them that revisions and runs hold."""

from collections.abc import Iterable, Sequence
from typing import Any

from agents.models import Revision, Skill
from agents.spec import WITHHELD_SKILL
from core.accounts.caller import Caller
from core.errors import Invalid
from core.writes import archive_unused, configuring, delete_unused, save_valid

MAX_CONTENT_CHARS = 100_000


def save_skill(caller: Caller, skill: Skill) -> None:
    skill.description = with_plain_line_ends(skill.description).strip()
    skill.content = with_plain_line_ends(skill.content)
    with configuring(caller):
        skill.require_editor(caller)
        skill.settle_ownership(caller)
        if not skill.content.strip():
            raise Invalid("A skill cannot be empty.", field="content")
        if len(skill.content) > MAX_CONTENT_CHARS:
            raise Invalid(f"A skill may hold {MAX_CONTENT_CHARS:,} characters.", field="content")
        save_valid(skill)


def delete_skill(caller: Caller, skill: Skill) -> None:
    with configuring(caller):
        skill.require_editor(caller)
        holding = Revision.objects.filter(spec__contains={"skills": [{"id": skill.id}]})
        if holding.exists():
            archive_unused(skill)
        else:
            delete_unused(skill)


def hidden_skill_ids(reader: Caller, ids: Iterable[int]) -> set[int]:
    """Editing an agent gives no right to its skills. A deleted skill keeps the readers it had."""
    if not (wanted := set(ids)) or reader.is_admin:
        return set()
    readable = Skill.objects.shared_with(reader).filter(id__in=wanted)
    return wanted.difference(readable.values_list("id", flat=True))


def withhold_skills(reader: Caller, specs: Sequence[dict[str, Any]]) -> None:
    """Blanks out, in place, the skills of these revisions' specs that `reader` may not see."""
    skills = [skill for spec in specs for skill in spec.get("skills", ())]
    hidden = hidden_skill_ids(reader, (skill["id"] for skill in skills))
    for skill in skills:
        if skill["id"] in hidden:
            skill["description"] = skill["content"] = WITHHELD_SKILL


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
