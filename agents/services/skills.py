"""Changes to skills. The database gives a revision to each agent that uses a changed one."""

from django.db.models import F

from agents.models import Revision, Skill
from core.accounts.caller import Caller
from core.errors import Conflict, Invalid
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
        if holding.filter(number=F("agent__published")).exists():
            raise Conflict(f"{skill} is in use by an agent's published revision.", code="in_use")
        if holding.exists():
            archive_unused(skill)
        else:
            delete_unused(skill)


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
