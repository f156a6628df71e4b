"""Enters finished calls in the ledger, in place of what was set aside for them."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models.functions import Now

from agents.spending import announcing
from agents.spending.models import Budget, Charge, Reservation
from agents.spending.models.budget import WARNING_PERCENT
from agents.spending.models.ledger import Entry
from agents.spending.payers import Payer
from agents.spending.reserving import IS_OVER, subjects_of
from core.statements import Write, deleting, inserting, write_together
from providers.accounting import Outcome

# It cannot see the charges that are being entered meanwhile, but it sees their reservations.
_MAY_RUN_OUT = f"""ARRAY(
    SELECT id FROM spending_budget, spending_standing(id)
    WHERE {IS_OVER} AND 100 * (spent + reserved + %s) >= {WARNING_PERCENT} * limit_usd)
"""
# If its lease lapsed, a call has been charged as interrupted already.
_IN_ITS_PLACE = "(id) DO UPDATE SET {} WHERE spending_charge.outcome = '{}'".format(
    ", ".join(f"{each.column} = excluded.{each.column}" for each in Charge._meta.concrete_fields),
    Outcome.INTERRUPTED.value,
)


@dataclass(frozen=True, slots=True)
class Settlement:
    """Making one twice is harmless."""

    payer: Payer
    charge: Charge
    was_reserved: bool

    @property
    def writes(self) -> list[Write]:
        entering = inserting(self.charge, on_conflict=_IN_ITS_PLACE)
        return [entering, *[deleting(Reservation, self.charge.id)] * self.was_reserved]


def settle(settlement: Settlement) -> None:
    _write_and_announce([settlement], settlement.writes)


def settle_with(settlements: Sequence[Settlement], *writes: Write) -> bool:
    """In the statement of one payer's other writes. False if the first of those found no row."""
    own = [write for each in settlements for write in each.writes]
    return _write_and_announce(settlements, [*writes, *own])


@transaction.atomic
def settle_abandoned() -> None:
    """Those whose process is gone. Their input was sent, and their output is not known."""
    lapsed = Reservation.objects.filter(lease_expires_at__lt=Now())
    columns = [field.attname for field in Entry._meta.fields]
    rows = list(lapsed.select_for_update(skip_locked=True).values(*columns))
    charges = [Charge(**row, outcome=Outcome.INTERRUPTED) for row in rows]
    Charge.objects.bulk_create(charges, ignore_conflicts=True)
    Reservation.objects.filter(id__in=[charge.id for charge in charges]).delete()


def _write_and_announce(settlements: Sequence[Settlement], writes: Sequence[Write]) -> bool:
    cost = sum(each.charge.cost_usd or 0 for each in settlements if each.was_reserved)
    if not cost:
        return write_together(*writes) is not None
    asked = _MAY_RUN_OUT, [*subjects_of(settlements[0].payer), cost]
    if running_out := write_together(*writes, giving=asked):
        transaction.on_commit(lambda: _announce(running_out), robust=True)
    return running_out is not None


def _announce(budget_ids: Sequence[int]) -> None:
    for budget in Budget.objects.filter(id__in=budget_ids):
        announcing.announce_standing(budget)
