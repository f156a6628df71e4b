"""Scores, costs and times, as people read them."""

from decimal import Decimal

from core.money import money
from evals.models import EvalRun

TITLES = {
    "answer": "Answer",
    "tools": "Tools",
    "agents": "Agents",
    "sources": "Sources",
    "cost_usd": "Cost per case",
    "seconds": "Time per case",
}
NOTHING = "—"
MINUS = "\N{MINUS SIGN}"


def figure(measure: str, value: float | Decimal | None) -> str:
    if value is None:
        return NOTHING
    if measure == "cost_usd":
        return "$" + money(Decimal(f"{value:.2f}" if value >= 1 else f"{float(value):.3g}"))
    if measure == "seconds":
        return f"{value:,.1f} s" if value >= 1 else f"{value * 1000:.0f} ms"
    hides_a_flaw = 0.99 < value < 1 or 0 < value < 0.01
    return f"{value:.1%}" if hides_a_flaw else f"{value:.0%}"


def signed(measure: str, value: float | None) -> str:
    """A change. That of a score is in percentage points."""
    if value is None:
        return NOTHING
    sign = "+" if value > 0 else MINUS if value < 0 else ""
    return sign + figure(measure, abs(value)).replace("%", " pts")


def tried_by(eval_run: EvalRun) -> str:
    return f"revision {eval_run.revision}" + (eval_run.model and f" with {eval_run.model}")


def counted(count: int, noun: str = "case") -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
