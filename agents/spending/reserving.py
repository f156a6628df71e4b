"""Sets money aside before a call, for as long as it goes on."""

from datetime import timedelta
from decimal import Decimal
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now

from agents.spending import announcing
from agents.spending.models import Budget, Reservation
from agents.spending.models.budget import TALLY_LAG
from agents.spending.payers import Payer
from core.money import money
from core.statements import inserting, updating, write_together
from providers.accounting import Unaffordable, UnknownPrice

LEASE = timedelta(seconds=30)
_LEASE_END = Now() + LEASE
TALLIES_AT_ONCE = 20
MOST_UNTALLIED = 500  # charges that a reservation adds up, before it moves the tally past them

# `Budget.objects.over`, for the two statements that every budgeted call makes.
IS_OVER = """(agent_id = ANY(%s::bigint[]) OR user_id = %s
    OR organization_id = ANY(%s::bigint[]) OR token_id = %s)"""
_HAS_ROOM = f"spending_has_room(ARRAY(SELECT id FROM spending_budget WHERE {IS_OVER}), %s, %s)"


def reserve(payer: Payer, reservation: Reservation, at_most: Decimal | None) -> bool:
    """False if no budget is over the payer. The budgets' locks make processes take turns."""
    if at_most is not None:
        reservation.reserved_usd, reservation.lease_expires_at = at_most, _LEASE_END
        fitting = [*subjects_of(payer), at_most, MOST_UNTALLIED]
        if write_together(inserting(reservation).only_if(_HAS_ROOM, fitting)):
            return True
    return _reserve_or_refuse(payer, reservation, at_most)


def _reserve_or_refuse(payer: Payer, reservation: Reservation, at_most: Decimal | None) -> bool:
    """For the rare call that one statement did not admit, or that has a tally to move."""
    with transaction.atomic():
        budgets = list(Budget.objects.over(payer).locked())
        if not budgets:
            return False
        if at_most is None:
            model = f"{reservation.provider}:{reservation.model}"
            message = f"A budget applies, but {model} has no known price. An admin can set one."
            raise UnknownPrice(message)
        for budget in budgets:
            budget.advance_tally()
        full = [each for each in budgets if _left(each) - each.standing.reserved < at_most]
        if not full:
            reservation.save(force_insert=True)
            return True
        spent = [each for each in full if _left(each) < at_most]
        for budget in spent:
            announcing.announce_refusal(budget, at_most)
    raise _refusal((spent or full)[0], at_most)


def renew(call_id: UUID) -> None:
    write_together(updating(Reservation, {"id": call_id}, {"lease_expires_at": _LEASE_END}))


def release(call_id: UUID) -> None:
    Reservation.objects.filter(id=call_id).delete()


def advance_tallies() -> None:
    """A call does this for its own budgets. The others' would grow ever slower to show."""
    stale = Budget.objects.exclude(tally_until__gt=Now() - 2 * TALLY_LAG)
    oldest = stale.order_by(F("tally_until").asc(nulls_first=True))
    for id in oldest.values_list("id", flat=True)[:TALLIES_AT_ONCE]:
        with transaction.atomic():
            for budget in Budget.objects.filter(id=id).locked():
                budget.advance_tally()


def subjects_of(payer: Payer) -> list[object]:
    return [list(payer.agent_ids), payer.user_id, list(payer.organization_ids), payer.token_id]


def _left(budget: Budget) -> Decimal:
    return budget.standing.limit - budget.standing.spent


def _refusal(budget: Budget, at_most: Decimal) -> Unaffordable:
    """It names no agent and no total, since the caller may not be allowed to see them."""
    whose = "the agent" if budget.agent_id else budget.subject
    if _left(budget) >= at_most:
        advice = "Calls under way have reserved the rest. Try again once they have ended."
    else:
        advice = (
            f"It resets on {budget.standing.resets_at:%Y-%m-%d} (UTC), or an admin can raise it."
        )
    return Unaffordable(
        f"This {budget.period}'s budget of {whose} has no room for a call that may cost "
        f"${money(at_most)}. {advice}"
    )
