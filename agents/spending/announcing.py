"""Tells people that a budget is running out: each thing once for a period and a limit."""

from dataclasses import replace
from decimal import Decimal

from django.urls import reverse

from agents.spending.models import Budget
from agents.spending.models.budget import WARNING_PERCENT
from core.money import money
from core.notices.sending import Link, News, admin_ids, send_notice


def announce_standing(budget: Budget) -> None:
    percent = budget.standing.percent
    if percent >= WARNING_PERCENT:
        _send(budget, "budget.warning", f"has reached {WARNING_PERCENT}%")
    if percent >= 100:
        _send(budget, "budget.spent", "has reached 100%", "Further calls are refused.")


def announce_refusal(budget: Budget, at_most: Decimal) -> None:
    """A call reserves more than it spends, so most budgets are used up just short of 100%."""
    why = f"A call that might cost ${money(at_most)} was refused."
    if budget.standing.percent >= WARNING_PERCENT:
        announce_standing(budget)
        _send(budget, "budget.spent", "is used up", why)
    else:
        _send(budget, "budget.refused", "has refused a call", f"{why} A lower max_tokens may fit.")


def _send(budget: Budget, type: str, what: str, more: str = "") -> None:
    standing = budget.standing
    spent, limit = money(standing.spent), money(standing.limit)
    resets = f"It resets on {standing.resets_at:%Y-%m-%d} (UTC)."
    news = News(
        type,
        key=f"{type} {budget.id} {budget.period} {standing.began_at:%Y-%m-%d} {limit}",
        title=f"{budget} {what}",
        body=" ".join(filter(None, [f"${spent} of ${limit} is spent.", more, resets])),
        data={"budget": budget.id, "spent_usd": spent, "limit_usd": limit, "period": budget.period},
    )
    page = Link("The budget", reverse("admin:spending_budget_change", args=[budget.id]))
    send_notice(admin_ids(), replace(news, links=[page]))
    owner_id = budget.agent.owner_id if budget.agent else None
    send_notice([budget.token.user_id if budget.token else budget.user_id or owner_id], news)
