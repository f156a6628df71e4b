from django.contrib.postgres.fields import ArrayField
from django.db import models

from agents.models.agent import Agent


class PushRecord(models.Model):
    """What pushes have made of an agent, so that the next one can tell what was edited since."""

    agent = models.OneToOneField(Agent, models.CASCADE, primary_key=True, related_name="+")
    fingerprints = models.JSONField(default=dict, help_text="Of each key's value, as pushed.")
    bases = ArrayField(
        models.TextField(),
        default=list,
        help_text="The ETags of documents from which only pushes have led here, newest first.",
    )

    def __str__(self) -> str:
        return f"pushes of {self.agent}"
