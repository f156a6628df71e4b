from django.db import models
from pgvector.django import HalfVectorField

from knowledge.search.models import Space


class TextVector(models.Model):
    """A passage of a text that some row holds.

    It is found by the text's digest and not by the row, so it is never stale, and a text that is
    uploaded again is not embedded again.
    """

    pk = models.CompositePrimaryKey("source", "space", "digest", "passage")
    source = models.ForeignKey("catalog.Source", models.CASCADE, related_name="+", db_index=False)
    space = models.ForeignKey(Space, models.CASCADE, related_name="+", db_index=False)
    digest = models.BinaryField(max_length=32)
    passage = models.PositiveIntegerField()
    embedding = HalfVectorField()

    def __str__(self) -> str:
        return f"passage {self.passage} of text {bytes(self.digest).hex()}"
