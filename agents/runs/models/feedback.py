from typing import Self

from django.conf import settings
from django.db import models
from django.db.models.lookups import IsNull
from django.utils import timezone

from agents.models import Agent
from agents.runs.models.run import Run
from core.accounts.caller import Caller
from core.fields import one_of
from core.indexed import among

MAX_COMMENT_CHARS = 2000


class Rating(models.TextChoices):
    UP = "up", "Thumbs up"
    DOWN = "down", "Thumbs down"


class FeedbackQuerySet(models.QuerySet["Feedback"]):
    def visible_to(self, caller: Caller) -> Self:
        """The queue. Whoever gave it reads their own through its run."""
        if caller.is_admin:
            return self
        edited = Agent.objects.editable_by(caller)
        return self.on(Run.objects.not_withheld_from(caller).filter(among("agent_id", edited)))

    def on_agent(self, name: str) -> Self:
        return self.on(Run.objects.filter(among("agent_id", Agent.objects.filter(name=name))))

    def on(self, runs: models.QuerySet[Run]) -> Self:
        """`run__in`, asked of each row in turn, since runs far outnumber the feedback on them."""
        own = runs.filter(id=models.OuterRef("run_id")).order_by().values("id")
        return self.filter(IsNull(models.Subquery(own), False))


class Feedback(models.Model):
    """What one person thought of one answer."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="feedback", db_index=False)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", verbose_name="from"
    )
    rating = models.CharField(max_length=8, choices=Rating)
    comment = models.CharField(max_length=MAX_COMMENT_CHARS, blank=True)
    handled = models.BooleanField(default=False, help_text="An author has dealt with it.")
    given_at = models.DateTimeField(default=timezone.now, help_text="Or last changed.")

    objects = FeedbackQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "feedback"
        constraints = [
            one_of("rating", Rating),
            models.UniqueConstraint(fields=["run", "user"], name="one_feedback_each"),
        ]
        indexes = [
            models.Index(
                fields=["rating"], name="feedback_to_handle", condition=models.Q(handled=False)
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_rating_display()} from {self.user}"
