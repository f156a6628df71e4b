"""The index. All of it can be made again from the chunks."""

from typing import Self

from django.db import models
from pgvector.django import HalfVectorField

from core.accounts.caller import Caller
from core.accounts.models import audited
from core.fields import one_of
from knowledge.models import Chunk, Version
from knowledge.scopes import MAX_SCOPE_LENGTH
from providers.models import LanguageModel


class Role(models.TextChoices):
    ACTIVE = "active"
    NEXT = "next"  # being filled, while the active one serves


class SpaceQuerySet(models.QuerySet["Space"]):
    def visible_to(self, caller: Caller) -> Self:
        return self if caller.is_staff else self.none()

    def with_model(self) -> Self:
        return self.select_related("model__provider")


class Space(models.Model):
    """The vectors of one embedding model. Only vectors of the same space are ever compared."""

    model = models.OneToOneField(LanguageModel, models.PROTECT, related_name="space")
    role = models.CharField(max_length=16, choices=Role, unique=True)
    dimensions = models.PositiveIntegerField(null=True, help_text="Empty until it has a vector.")
    error = models.JSONField(null=True, help_text="Why filling it was given up.")

    objects = SpaceQuerySet.as_manager()

    class Meta:
        ordering = ["role"]
        verbose_name = "search index"
        verbose_name_plural = "search indexes"
        constraints = [one_of("role", Role)]
        triggers = [
            audited(
                "embedding model",
                subject="(SELECT api_name FROM providers_model WHERE id = changed.model_id)",
            )
        ]

    def __str__(self) -> str:
        return str(self.model)


class Vector(models.Model):
    pk = models.CompositePrimaryKey("chunk", "space")
    chunk = models.ForeignKey(Chunk, models.CASCADE, related_name="vectors", db_index=False)
    space = models.ForeignKey(Space, models.CASCADE, related_name="vectors", db_index=False)
    version_id = models.BigIntegerField(db_index=True)
    embedding = HalfVectorField()

    def __str__(self) -> str:
        return f"vector of chunk {self.chunk_id}"


class Listing(models.Model):
    """A version that searches may find, and the folder that decides who may."""

    version = models.OneToOneField(Version, models.CASCADE, primary_key=True)
    scope = models.CharField(max_length=MAX_SCOPE_LENGTH, db_index=True)
    chunks = models.PositiveIntegerField()
    length = models.PositiveBigIntegerField(help_text="In terms.")

    def __str__(self) -> str:
        return f"version {self.version_id} in {self.scope}"


class Posting(models.Model):
    """A term in a chunk. The key holds every column, so that a search never reads the table."""

    pk = models.CompositePrimaryKey("term", "chunk_id", "version", "frequency", "length")
    term = models.BigIntegerField(help_text="A hash of it.")
    chunk_id = models.BigIntegerField()
    # Checking the key of each of a long document's million rows would cost more than writing them.
    version = models.ForeignKey(Listing, models.CASCADE, db_constraint=False)
    frequency = models.IntegerField()
    length = models.IntegerField(help_text="The chunk's, in terms.")

    def __str__(self) -> str:
        return f"term {self.term} in chunk {self.chunk_id}"
