from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from agents.spending.models.subject import AUDITED_NAME, Limit, LimitQuerySet
from core.accounts.models import audited

WINDOW = ["window_began_at", "window_requests"]


class RateLimit(Limit):
    requests_per_minute = models.PositiveIntegerField(
        validators=[MinValueValidator(1), MaxValueValidator(1_000_000)],
        help_text="Turns that people and programs begin. Those of jobs do not count.",
    )
    window_began_at = models.DateTimeField(null=True, editable=False)
    window_requests = models.PositiveIntegerField(default=0, db_default=0, editable=False)

    objects = LimitQuerySet.as_manager()

    class Meta(Limit.Meta):
        triggers = [audited("rate limit", subject=AUDITED_NAME, ignored=WINDOW)]

    def __str__(self) -> str:
        return f"Rate limit of {self.subject}"

    def clean(self) -> None:
        self.require_no_twin(f"The {self.subject} already has a rate limit. Change that.")
