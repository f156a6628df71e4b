"""A limit on what a day's or a month's model calls may cost."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any

from django.core.validators import MinValueValidator
from django.db import models
from django.db.models import Func, Q, Subquery
from django.db.models.functions import Now
from django.utils import timezone

from agents.spending.models.ledger import DOLLARS, Charge, Reservation
from agents.spending.models.subject import AUDITED_NAME, Limit, LimitQuerySet
from core.accounts.models import audited
from core.fields import one_of

TALLY = ["tally_usd", "tally_from", "tally_until"]
# Far longer than a transaction that stores a charge stays open.
TALLY_LAG = timedelta(minutes=5)
WARNING_PERCENT = 80


class Period(models.TextChoices):
    DAY = "day"
    MONTH = "month"


def bounds_of(period: str, moment: datetime) -> tuple[datetime, datetime]:
    day = moment.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    if period == Period.DAY:
        return day, day + timedelta(days=1)
    first = day.replace(day=1)
    return first, (first + timedelta(days=31)).replace(day=1)


@dataclass(frozen=True, slots=True)
class Standing:
    limit: Decimal
    spent: Decimal
    reserved: Decimal
    began_at: datetime
    resets_at: datetime

    @property
    def percent(self) -> int:
        return int(100 * self.spent / self.limit) if self.limit else 100


class Budget(Limit):
    limit_usd = models.DecimalField(
        "limit",
        max_digits=14,
        decimal_places=6,
        validators=[MinValueValidator(Decimal(0))],
        help_text="US dollars for each period.",
    )
    period = models.CharField(
        max_length=8, choices=Period, default=Period.MONTH, help_text="By the calendar, in UTC."
    )
    # The sum of its charges over a stretch of the period, so that only newer ones are added up.
    tally_usd = models.DecimalField(null=True, editable=False, **DOLLARS)
    tally_from = models.DateTimeField(null=True, editable=False)
    tally_until = models.DateTimeField(null=True, editable=False)

    objects = LimitQuerySet.as_manager()

    class Meta(Limit.Meta):
        constraints = [*Limit.Meta.constraints, one_of("period", Period)]
        triggers = [audited("budget", subject=AUDITED_NAME, ignored=TALLY)]

    def __str__(self) -> str:
        return f"{'Daily' if self.period == Period.DAY else 'Monthly'} budget of {self.subject}"

    def clean(self) -> None:
        message = f"The {self.subject} already has a budget for each {self.period}. Change that."
        self.require_no_twin(message, period=self.period)

    @cached_property
    def standing(self) -> Standing:
        began_at, resets_at = bounds_of(self.period, timezone.now())
        tallied, until = self._tally_since(began_at)
        # One statement, so that a call which is settled meanwhile counts exactly once.
        charged, reserved = _read(
            self,
            _sum(Charge.objects.filter(self._entries, created_at__gte=until), "cost_usd"),
            _sum(Reservation.objects.filter(self._entries), "reserved_usd"),
        )
        spent = tallied + (charged or 0)
        return Standing(self.limit_usd, spent, reserved or Decimal(0), began_at, resets_at)

    def advance_tally(self) -> None:
        """Its row must be locked."""
        now = timezone.now()
        began_at, _ = bounds_of(self.period, now)
        tallied, since = self._tally_since(began_at)
        if now - since > 2 * TALLY_LAG:
            settled = Now() - TALLY_LAG
            charges = Charge.objects.filter(created_at__gte=since, created_at__lt=settled)
            more, until = _read(self, _sum(charges.filter(self._entries), "cost_usd"), settled)
            self.tally_usd, self.tally_from = tallied + (more or 0), began_at
            self.tally_until = max(since, until or since)
            self.save(update_fields=TALLY)

    def _tally_since(self, began_at: datetime) -> tuple[Decimal, datetime]:
        if self.tally_from == began_at and self.tally_until:
            return self.tally_usd or Decimal(0), self.tally_until
        return Decimal(0), began_at

    @property
    def _entries(self) -> Q:
        if self.agent_id:
            return Q(agent_ids__contains=[self.agent_id])
        if self.organization_id:
            return Q(organization_ids__contains=[self.organization_id])
        return Q(token_id=self.token_id) if self.token_id else Q(user_id=self.user_id)


def _sum(entries: models.QuerySet[Any], column: str) -> Subquery:
    return Subquery(entries.order_by().values_list(Func(column, function="sum")))


def _read(budget: Budget, *values: Any) -> tuple[Any, ...]:
    return Budget.objects.filter(id=budget.id).values_list(*values).first() or (None,) * len(values)
