from django.contrib.postgres.fields import ArrayField
from django.db import models

from evals.models.suite import Suite


class SuitePushRecord(models.Model):
    """What was last pushed, by which the next push knows what has been edited elsewhere."""

    suite = models.OneToOneField(Suite, models.CASCADE, primary_key=True, related_name="+")
    fingerprints = models.JSONField(default=dict)  # by the document's key
    bases = ArrayField(models.TextField(), default=list)  # ETags of files that have missed no edit

    def __str__(self) -> str:
        return f"the last push of {self.suite}"
