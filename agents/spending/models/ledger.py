"""What each model call cost, and what is set aside for those under way."""

from typing import Any, Self

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Now

from agents.models import Agent
from core.accounts.caller import Caller
from core.indexed import among
from providers.accounting import Outcome, Purpose
from providers.models import ModelKind

# A call is paid for even if its caller or its agent is deleted while it goes on.
LOOSE: dict[str, Any] = {
    "on_delete": models.SET_NULL,
    "null": True,
    "related_name": "+",
    "db_constraint": False,
    "db_index": False,
}
DOLLARS: dict[str, Any] = {"max_digits": 22, "decimal_places": 12}


class Entry(models.Model):
    """It holds none of the words, and outlives its run."""

    id = models.UUIDField(primary_key=True)
    purpose = models.TextField(choices=[(each.value, each.value) for each in Purpose])
    kind = models.TextField(choices=ModelKind)
    provider = models.TextField()
    model = models.TextField(help_text="Its api_name.")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, verbose_name="person", **LOOSE)
    token_id = models.BigIntegerField(null=True)
    organization_ids = ArrayField(models.BigIntegerField(), help_text="The person's, at the time.")
    agent = models.ForeignKey(Agent, **LOOSE)
    agent_name = models.TextField(blank=True)
    agent_ids = ArrayField(models.BigIntegerField(), help_text="With the agents above it.")
    run_id = models.UUIDField(null=True)
    input_tokens = models.PositiveBigIntegerField(default=0, help_text="With the cached ones.")
    cost_usd = models.DecimalField("cost", null=True, help_text="Null if unknown.", **DOLLARS)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"call to {self.provider}:{self.model}"


class ChargeQuerySet(models.QuerySet["Charge"]):
    def visible_to(self, caller: Caller) -> Self:
        if caller.is_admin:
            return self
        edited = Agent.objects.editable_by(caller)
        return self.filter(models.Q(user_id=caller.user_id) | among("agent_id", edited))


class Charge(Entry):
    """One attempt at a model call, however it ended."""

    outcome = models.TextField(choices=[(each.value, each.value) for each in Outcome])
    output_tokens = models.PositiveBigIntegerField(default=0, help_text="With the reasoning.")
    cache_read_tokens = models.PositiveBigIntegerField(default=0)
    cache_write_tokens = models.PositiveBigIntegerField(default=0)
    reasoning_tokens = models.PositiveBigIntegerField(default=0)
    duration_ms = models.PositiveIntegerField(null=True)
    # The database's time of storing, so that no charge arrives behind a budget's tally.
    created_at = models.DateTimeField(db_default=Now())

    objects = ChargeQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        indexes = [
            # With what the lists filter by, so that the rows passed over are never fetched.
            models.Index(
                fields=[
                    *("-created_at", "outcome", "purpose", "kind", "provider", "model"),
                    *("cost_usd", "token_id", "run_id"),
                ],
                name="charges_by_time",
            ),
            models.Index(fields=["agent", "-created_at"], name="charges_by_agent"),
            models.Index(fields=["user", "-created_at"], name="charges_by_person"),
            models.Index(fields=["run_id"], name="charges_by_run"),
            models.Index(
                fields=["outcome", "-created_at"],
                name="unsuccessful_charges",
                condition=~models.Q(outcome=Outcome.SUCCEEDED.value),
            ),
            models.Index(
                fields=["purpose", "-created_at"],
                name="charges_beside_runs",
                condition=~models.Q(purpose=Purpose.RUN.value),
            ),
            models.Index(
                fields=["-created_at"], name="unpriced_charges", condition=models.Q(cost_usd=None)
            ),
        ]


class Reservation(Entry):
    """Its tokens and cost are the input's, which is what is charged if its process dies."""

    reserved_usd = models.DecimalField(**DOLLARS)
    lease_expires_at = models.DateTimeField()
