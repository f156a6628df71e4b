"""Calendar arithmetic, in a catalog's time zone."""

from bisect import bisect_left
from calendar import monthrange
from datetime import UTC, date, datetime, time, timedelta

from knowledge.catalog.definition import Catalog
from knowledge.catalog.definition.values import period_after

_TICK = timedelta(microseconds=1)


def span(
    op: str, unit: str, amount: int, anchor: datetime, catalog: Catalog
) -> tuple[datetime, datetime]:
    """The first moment that a relative predicate takes in, and the first that it leaves out."""
    local = anchor.astimezone(catalog.zone)
    if op == "inLast":
        return _moment(_back(local.date(), unit, amount), local.time(), catalog), anchor + _TICK
    first = period_start(local.date(), unit, catalog)
    if op == "inPrevious":
        first = _back(first, unit, 1)
    return midnight(first, catalog), midnight(period_after(first, unit), catalog)


def period_start(day: date, unit: str, catalog: Catalog) -> date:
    if unit == "month":
        return day.replace(day=1)
    return day - timedelta((day.weekday() - catalog.first_weekday) % 7 if unit == "week" else 0)


def midnight(day: date, catalog: Catalog) -> datetime:
    return _moment(day, time(), catalog)


def first_day_from(moment: datetime, catalog: Catalog) -> date:
    """The first day that starts at `moment` or later."""
    day = moment.astimezone(catalog.zone).date()
    return day if midnight(day, catalog) >= moment else day + timedelta(1)


def _moment(day: date, clock: time, catalog: Catalog) -> datetime:
    """Of a time that comes twice, the earlier. Of one that the clocks skip, when they do."""
    zone = catalog.zone
    first, second = (
        datetime.combine(day, clock.replace(fold=fold), zone).astimezone(UTC) for fold in (0, 1)
    )
    if first <= second:
        return first
    before, offset = second.replace(microsecond=0), first.astimezone(zone).utcoffset()

    def has_changed(seconds: int) -> bool:
        return (before + timedelta(seconds=seconds)).astimezone(zone).utcoffset() == offset

    gap = range(int((first - second).total_seconds()) + 1)
    return before + timedelta(seconds=bisect_left(gap, True, key=has_changed))


def _back(day: date, unit: str, amount: int) -> date:
    if unit != "month":
        return day - timedelta(amount * (7 if unit == "week" else 1))
    year, month = divmod(day.year * 12 + day.month - 1 - amount, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
