"""A document is a name in a folder. Each upload to that name is a version of it."""

import uuid
from typing import Self

from django.conf import settings
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from core.accounts.caller import Caller
from core.fields import one_of
from knowledge.models.folder import reach_of
from knowledge.names import MAX_SOURCE_LENGTH
from knowledge.scopes import MAX_SCOPE_LENGTH

MAX_URL_LENGTH = 2000


class Status(models.TextChoices):
    QUEUED = "queued"
    INDEXING = "indexing"
    READY = "ready"
    FAILED = "failed"


class Original(models.Model):
    """A file's bytes, stored once however many versions have them."""

    checksum = models.CharField(primary_key=True, max_length=64, help_text="SHA-256, in hex.")
    file = models.FileField(max_length=200)
    size_bytes = models.PositiveBigIntegerField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.checksum


class DocumentQuerySet(models.QuerySet["Document"]):
    def visible_to(self, caller: Caller) -> Self:
        """Staff work with the folders that they may read. Members only meet cited passages."""
        if not caller.is_staff:
            return self.none()
        return self.filter(reach_of(caller).as_filter(), deleted_at=None)

    def with_status(self) -> Self:
        """Joins the newest version, without its text."""
        return self.select_related("newest__original").defer("newest__text")


class Document(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    scope = models.CharField("folder", max_length=MAX_SCOPE_LENGTH, db_index=True)
    source = models.CharField("name", max_length=MAX_SOURCE_LENGTH)
    url = models.CharField(
        max_length=MAX_URL_LENGTH, blank=True, help_text="Where it is refreshed from."
    )
    url_may_be_private = models.BooleanField(default=False, help_text="An admin entered it.")
    origin = models.CharField(max_length=100, blank=True)
    doctype = models.CharField(max_length=100, blank=True)
    newest = models.OneToOneField("Version", models.SET_NULL, null=True, related_name="+")
    serving = models.OneToOneField(
        "Version",
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="The version that searches find: the newest that became ready.",
    )
    created_at = models.DateTimeField(default=timezone.now)
    deleted_at = models.DateTimeField(
        null=True, blank=True, help_text="The row stays for as long as a run cites it."
    )

    objects = DocumentQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        indexes = [
            models.Index(
                name="documents_by_age", fields=["created_at"], condition=models.Q(deleted_at=None)
            ),
            models.Index(
                *("scope", Lower("source"), "id"),
                name="documents_by_place",
                condition=models.Q(deleted_at=None),
            ),
            models.Index(
                name="deleted_documents",
                fields=["deleted_at"],
                condition=~models.Q(deleted_at=None),
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                name="one_document_per_name",
                fields=["scope", "source"],
                condition=models.Q(deleted_at=None),
            )
        ]

    def __str__(self) -> str:
        return self.source


class Version(models.Model):
    document = models.ForeignKey(Document, models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    original = models.ForeignKey(
        Original,
        models.PROTECT,
        null=True,
        help_text="Empty until a URL is fetched, or once retired.",
    )
    uploader = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    token_id = models.BigIntegerField(null=True, help_text="Of the token that sent it, if one did.")
    chunking = models.JSONField(default=dict, help_text="The keys that this upload set.")
    policy = models.JSONField(default=dict, help_text="Those keys, over its folders' keys.")
    fetched_name = models.TextField(blank=True, help_text="For a URL: a name that tells its type.")
    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED)
    error = models.JSONField(null=True, blank=True)
    warnings = models.JSONField(default=list, blank=True)
    text = models.TextField(blank=True, help_text="As it was extracted.")
    created_at = models.DateTimeField(default=timezone.now)
    retired_at = models.DateTimeField(
        null=True, blank=True, help_text="When it was replaced, or its document deleted."
    )

    class Meta:
        ordering = ["-number"]
        indexes = [
            models.Index(
                name="unready_versions",
                fields=["status"],
                condition=models.Q(status__in=["queued", "indexing", "failed"]),
            ),
            models.Index(
                name="retired_versions", fields=["retired_at"], condition=~models.Q(retired_at=None)
            ),
        ]
        constraints = [
            one_of("status", Status),
            models.UniqueConstraint(fields=["document", "number"], name="one_version_per_number"),
        ]

    def __str__(self) -> str:
        return f"{self.document} v{self.number}"

    @property
    def file_name(self) -> str:
        """What its original is read and downloaded as."""
        return self.fetched_name or self.document.source
