"""Setting and lifting limits."""

from agents.spending.models import Budget, RateLimit
from agents.spending.models.subject import Limit
from core.accounts.caller import Caller
from core.writes import configuring, save_valid


def save_budget(caller: Caller, budget: Budget) -> None:
    caller.require_admin("change budgets")
    with configuring(caller):
        budget.tally_until = None  # it may be over someone else now
        save_valid(budget)


def save_rate_limit(caller: Caller, limit: RateLimit) -> None:
    caller.require_admin("change rate limits")
    with configuring(caller):
        save_valid(limit)


def delete_limit(caller: Caller, limit: Limit) -> None:
    caller.require_admin(f"delete {limit._meta.verbose_name_plural}")
    with configuring(caller):
        limit.delete()
