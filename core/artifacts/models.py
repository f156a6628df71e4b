from django.db import models


class Artifact(models.Model):
    """Point at it with PROTECT. It is collected once no row of any app does."""

    checksum = models.CharField(primary_key=True, max_length=64, help_text="SHA-256.")
    file = models.TextField(help_text="Its name in the default storage.")
    size_bytes = models.PositiveBigIntegerField()

    def __str__(self) -> str:
        return self.checksum[:12]
