from django.contrib.postgres.fields import ArrayField
from django.db import models

from agents.workflows.models.workflow import Workflow


class WorkflowPushRecord(models.Model):
    """What was last pushed, by which the next push knows whether it has been edited elsewhere."""

    workflow = models.OneToOneField(Workflow, models.CASCADE, primary_key=True, related_name="+")
    tag = models.TextField()  # the ETag that the last push left
    bases = ArrayField(models.TextField(), default=list)  # ETags of files that have missed no edit

    def __str__(self) -> str:
        return f"the last push of {self.workflow}"
