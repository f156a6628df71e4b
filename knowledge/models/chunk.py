import pgtrigger
from django.db import models

from knowledge.models.document import Version


class Chunk(models.Model):
    """A passage of one version. It never changes, so a run need only store its id."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="chunks", db_index=False)
    position = models.PositiveIntegerField(help_text="From 0, with no gap.")
    text = models.TextField()
    heading = models.TextField(blank=True, help_text="The headings above it, outermost first.")
    page = models.PositiveIntegerField(null=True, blank=True, help_text="Or slide, from 1.")
    sheet = models.TextField(blank=True)
    start = models.PositiveIntegerField(help_text="Where it lies in the version's text.")
    end = models.PositiveIntegerField()

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["version", "position"], name="one_chunk_per_position")
        ]
        triggers = [pgtrigger.Protect(name="immutable", operation=pgtrigger.Update)]

    def __str__(self) -> str:
        return f"chunk {self.position} of {self.version}"
