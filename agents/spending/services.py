"""Setting and lifting limits."""

from agents.spending.models import Budget
from agents.spending.models.subject import Limit
from core.accounts.caller import Caller
from core.writes import configuring, save_valid


def save_budget(caller: Caller, budget: Budget) -> None:
    caller.require_admin("change budgets")
    with configuring(caller):
        budget.tally_until = None  # it may be over someone else now
        save_valid(budget)


def delete_limit(caller: Caller, limit: Limit) -> None:
    caller.require_admin(f"delete {limit._meta.verbose_name_plural}")
    with configuring(caller):
        limit.delete()
