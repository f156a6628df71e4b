from typing import Self

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models

from core.accounts.caller import Caller
from core.accounts.models import audited


class AllowedFunctionQuerySet(models.QuerySet["AllowedFunction"]):
    def visible_to(self, caller: Caller) -> Self:
        return self if caller.is_staff else self.none()


class AllowedFunction(models.Model):
    """A PostgreSQL function that any author may make an agent's chained action."""

    name = models.CharField(
        max_length=127,
        unique=True,
        validators=[RegexValidator(r"^[^./]+(\.[^./]+)?\Z", "Write it as schema.function.")],
        help_text="As schema.function, without quotes. With no schema, it is in public.",
    )
    description = models.CharField(max_length=1000, blank=True, help_text="Authors see this.")
    timeout_seconds = models.PositiveIntegerField(
        "time limit",
        default=10,
        validators=[MinValueValidator(1), MaxValueValidator(300)],
        help_text="Seconds for one call.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    objects = AllowedFunctionQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        verbose_name = "database function"
        triggers = [audited("database function")]

    def __str__(self) -> str:
        return self.name

    @property
    def schema_and_name(self) -> tuple[str, str]:
        schema, _, name = self.name.rpartition(".")
        return schema or "public", name
