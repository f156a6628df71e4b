from collections.abc import Iterable
from typing import Self

from django.db import models

from core.accounts.caller import Caller
from core.accounts.models import Organization, audited
from knowledge.reach import Reach
from knowledge.scopes import MAX_SCOPE_LENGTH, ROOT


class FolderQuerySet(models.QuerySet["Folder"]):
    def visible_to(self, caller: Caller) -> Self:
        return self.filter(reach_of(caller).as_filter("path")) if caller.is_staff else self.none()

    def closed_to(self, caller: Caller) -> Self:
        if caller.is_admin:
            return self.none()
        return self.filter(is_closed=True).exclude(readers__in=caller.organization_ids)


class Folder(models.Model):
    """The rules of a folder. One that only holds documents needs no row."""

    path = models.CharField(max_length=MAX_SCOPE_LENGTH, unique=True)
    is_closed = models.BooleanField(
        default=False, help_text="Only its readers and admins get anything at or below it."
    )
    readers: "models.ManyToManyField[Organization, FolderReader]" = models.ManyToManyField(
        Organization, through="FolderReader", related_name="+", blank=True
    )
    chunking = models.JSONField(
        default=dict, blank=True, help_text="Keys of the chunking policy, for it and all below."
    )

    objects = FolderQuerySet.as_manager()

    class Meta:
        ordering = ["path"]
        triggers = [audited("folder", subject="changed.path")]

    def __str__(self) -> str:
        return self.path


class FolderReader(models.Model):
    folder = models.ForeignKey(Folder, models.CASCADE, related_name="+")
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["folder", "organization"], name="one_reader_each")
        ]
        triggers = [
            audited(
                "folder reader",
                subject="""concat_ws(' to ',
                    (SELECT path FROM knowledge_folder WHERE id = changed.folder_id),
                    (SELECT name FROM accounts_organization WHERE id = changed.organization_id))""",
            )
        ]

    def __str__(self) -> str:
        return f"{self.folder} to {self.organization}"


def reach_of(*people: Caller, scopes: Iterable[str] = (ROOT,)) -> Reach:
    """As much of `scopes` as every one of `people` may read."""
    closed = {
        path
        for person in people
        for path in Folder.objects.closed_to(person).values_list("path", flat=True)
    }
    return Reach(tuple(scopes), tuple(sorted(closed)))
