"""Between SKILL.md files and the database."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from agents.models import Skill
from agents.services.skills import save_skill
from agents.skill_files.bundles import Bundle, naming
from agents.skill_files.markdown import SkillFile
from core import progress
from core.accounts.caller import Caller
from core.errors import Invalid, NotFound
from core.writes import configuring


@dataclass(frozen=True, slots=True)
class Imported:
    ignored: list[str]
    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        lists = {
            "Created": self.created,
            "Updated": self.updated,
            "Unchanged": self.unchanged,
            "Not imported, since a skill is only its SKILL.md": self.ignored,
        }
        return [f"{label}: {_some(names)}" for label, names in lists.items() if names]


def import_skills(caller: Caller, bundle: Bundle, **sharing: Any) -> Imported:
    """All or none. `sharing` is the visibility and organization of the skills that are new."""
    caller.require_staff("import skills")
    imported = Imported(bundle.ignored)
    sources: dict[str, PurePosixPath] = {}
    with configuring(caller):
        for path, file in progress.each(bundle.skills.items(), "Saving skills"):
            with naming(path):
                if sources.setdefault(file.name, path) != path:
                    raise Invalid(f"{sources[file.name]} is also called “{file.name}”.")
                stored = Skill.objects.visible_to(caller).filter(name=file.name).first()
                if stored and SkillFile.of(stored) == file:
                    imported.unchanged.append(file.name)
                    continue
                skill = stored or Skill(name=file.name, **sharing)
                skill.description, skill.content = file.description, file.content
                skill.front_matter = file.front_matter
                save_skill(caller, skill)
                (imported.updated if stored else imported.created).append(file.name)
    return imported


def export_skills(caller: Caller, names: Sequence[str] = ()) -> Iterator[SkillFile]:
    """Those that are named, or else all that the caller may see."""
    skills = Skill.objects.visible_to(caller)
    if names:
        skills = skills.filter(name__in=names)
        if missing := set(names).difference(skills.values_list("name", flat=True)):
            raise NotFound(f"There is no skill “{min(missing)}”.")
    return map(SkillFile.of, skills.iterator(chunk_size=50))


def _some(names: list[str], most: int = 20) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
