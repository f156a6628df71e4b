"""The columns of what an agent carries from turn to turn: summaries, memories and state."""

from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from agents.spec import ContextPolicy
from knowledge.state.models import Namespace


def _budget(name: str, most: int, help_text: str) -> "models.PositiveIntegerField[Any, int | None]":
    return models.PositiveIntegerField(
        name, null=True, blank=True, validators=[MaxValueValidator(most)], help_text=help_text
    )


class Remembering(models.Model):
    summarize_after_messages = models.PositiveIntegerField(
        "summarize after",
        default=ContextPolicy().summarize_after_messages,
        db_default=ContextPolicy().summarize_after_messages,
        validators=[MaxValueValidator(1000)],
        help_text="How many messages gather before a summary is written. 0 is never.",
    )
    summarizer = models.ForeignKey(
        "agents.Agent", models.PROTECT, null=True, blank=True, related_name="summarized"
    )

    # Memories are on while this is set.
    memory_top_k = models.PositiveIntegerField(
        "memories",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(50)],
        help_text="The most that one turn is shown.",
    )

    state_namespace = models.ForeignKey(
        Namespace, models.PROTECT, null=True, blank=True, related_name="agents"
    )
    state_views = _budget("views", 100, "The most that a turn is shown.")
    state_rows = _budget("rows", 1000, "The most of each view.")
    state_chars = _budget("characters", 200_000, "For all views together.")
    state_approve = models.BooleanField("writes need approval", default=False, db_default=False)

    class Meta:
        abstract = True
