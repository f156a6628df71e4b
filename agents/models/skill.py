from typing import Self

from django.db import models

from agents.models.sharing import Shared, SharedQuerySet
from core.accounts.caller import Caller
from core.accounts.models import audited
from core.fields import NAME_LENGTH, unique_unless_archived, validate_name


class SkillQuerySet(SharedQuerySet["Skill"]):
    def visible_to(self, caller: Caller) -> Self:
        return self.shared_with(caller).filter(archived_at=None)


class Skill(Shared):
    """Prose that is stored once, for any number of agents."""

    name = models.CharField(max_length=NAME_LENGTH, validators=[validate_name])
    description = models.CharField(
        max_length=1024, blank=True, help_text="When it is of use. Matching and the model go by it."
    )
    content = models.TextField()
    # The other keys of an imported SKILL.md, such as its licence, which an export gives back.
    front_matter = models.JSONField(default=dict, db_default={}, blank=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    archived_at = models.DateTimeField(null=True, blank=True, editable=False)

    objects = SkillQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [
            *Shared.Meta.constraints,
            unique_unless_archived("name", message="A skill with this name already exists."),
        ]
        triggers = [audited("skill")]

    def __str__(self) -> str:
        return self.name
