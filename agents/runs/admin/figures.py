"""A run's numbers, as people read them."""

from datetime import timedelta
from decimal import Decimal

from core.money import money


def duration(span: timedelta) -> str:
    seconds = span.total_seconds()
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.1f} s"
    return f"{int(seconds // 60)} min {int(seconds % 60)} s"


def cost(cost_usd: Decimal | None) -> str:
    return "unknown" if cost_usd is None else f"${money(cost_usd)}"
