from typing import Self

import pgtrigger
from django.conf import settings
from django.db import models

from core.accounts.caller import Caller
from core.accounts.models import OwnedQuerySet, audited
from core.fields import validate_name
from core.writes import CONFIGURATION_LOCK


class PromptQuerySet(models.QuerySet["Prompt"]):
    def visible_to(self, caller: Caller) -> Self:
        """Authors see the versions that they wrote, and those that their agents have used."""
        if caller.is_admin:
            return self
        if not caller.is_staff:
            return self.none()
        used = Prompt.objects.filter(
            OwnedQuerySet.editors_include(caller, through="revisions__agent__")
        )
        return self.filter(models.Q(author_id=caller.user_id) | models.Q(id__in=used))


class Prompt(models.Model):
    """One version of a prompt. The database numbers it, and refuses to change or delete it."""

    name = models.CharField(max_length=100, validators=[validate_name])
    version = models.PositiveIntegerField(editable=False, db_default=0)
    body = models.TextField()
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, editable=False, related_name="+"
    )
    created_at = models.DateTimeField(db_default=models.functions.Now(), editable=False)

    objects = PromptQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        verbose_name = "prompt version"
        constraints = [
            models.UniqueConstraint(fields=["name", "version"], name="one_prompt_per_version")
        ]
        triggers = [
            pgtrigger.Trigger(
                name="number",
                when=pgtrigger.Before,
                operation=pgtrigger.Insert,
                func=f"""
                    PERFORM {CONFIGURATION_LOCK};
                    SELECT coalesce(max(version), 0) + 1 INTO NEW.version
                    FROM agents_prompt WHERE name = NEW.name;
                    RETURN NEW;
                """,
            ),
            pgtrigger.ReadOnly(name="immutable", exclude=["author"]),
            pgtrigger.Protect(name="kept", operation=pgtrigger.Delete),
            audited("prompt", subject="changed.name || ' v' || changed.version", ignored=["body"]),
        ]

    def __str__(self) -> str:
        return f"{self.name} v{self.version}"
