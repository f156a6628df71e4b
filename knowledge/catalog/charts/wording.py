"""A result's values as people read them."""

from datetime import date, datetime
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from knowledge.catalog.definition import Field, Kind
from knowledge.catalog.definition.fields import NUMERIC
from knowledge.catalog.definition.values import places_in
from knowledge.catalog.query.outputs import QUOTIENT_PLACES

NOTHING = "\N{EN DASH}"
SHOWN_PLACES = 4

_SIGNS = {"GBP": "£", "EUR": "€", "USD": "$"}
_MAGNITUDES = [(10**12, "T"), (10**9, "B"), (10**6, "M"), (10**3, "k")]


def in_full(field: Field, value: Any, zone: str, style: str = "") -> str:
    if value is None:
        return NOTHING
    if field.kind in NUMERIC and Decimal(value).is_finite():
        return _number(field, Decimal(value), style)
    match field.kind:
        case Kind.PERIOD if field.grain == "month":
            return f"{date.fromisoformat(value['start']):%B %Y}"
        case Kind.PERIOD:
            day = _day(date.fromisoformat(value["start"]))
            return f"Week of {day}" if field.grain == "week" else day
        case Kind.DATE:
            return _day(date.fromisoformat(value))
        case Kind.TIMESTAMP:
            moment = datetime.fromisoformat(value).astimezone(ZoneInfo(zone))
            return f"{_day(moment)}, {moment:%H:%M:%S %Z}"
        case Kind.BOOLEAN:
            return "yes" if value else "no"
        case Kind.TEXT_LIST:
            return "; ".join(value)
        case Kind.EVIDENCE:
            return f"{len(value)} receipt{'' if len(value) == 1 else 's'}"
    return str(value)


def along_an_axis(field: Field, value: Any, zone: str, *, in_one_day: bool = False) -> str:
    """Short, for a time or a number."""
    if field.kind in NUMERIC:
        return f"{Decimal(value).normalize():f}"
    if field.kind is Kind.TIMESTAMP:
        moment = datetime.fromisoformat(value).astimezone(ZoneInfo(zone))
        return f"{moment:%H:%M}" if in_one_day else f"{moment.day} {moment:%b}"
    day = date.fromisoformat(value["start"] if field.kind is Kind.PERIOD else value)
    return f"{day:%b %Y}" if field.grain == "month" else f"{day.day} {day:%b}"


def on_a_grid_line(field: Field, value: Decimal, style: str) -> str:
    if style == "percent":
        return f"{(value * 100).normalize():,f}%"
    size, letter = next((each for each in _MAGNITUDES if abs(value) >= each[0]), (1, ""))
    return _signed(field, value, f"{(abs(value) / size).normalize():,f}{letter}", style)


def _number(field: Field, number: Decimal, style: str) -> str:
    if style == "percent":
        return f"{number:,.1%}"
    places = max(field.scale, places_in(number))
    if field.scale == QUOTIENT_PLACES:  # an average or a ratio: its last places are noise
        usual = field.model_copy(update={"places": None}).scale
        places = usual if field.currency else min(places_in(number), SHOWN_PLACES)
        if number and number.adjusted() < -places:
            places = places_in(number)
    return _signed(field, number, f"{number.copy_abs():,.{places}f}", style)


def _signed(field: Field, number: Decimal, digits: str, style: str) -> str:
    currency = "" if style == "number" else field.currency
    unit = _SIGNS.get(currency, f"{currency}\N{NO-BREAK SPACE}") if currency else ""
    return f"{'-' if number < 0 else ''}{unit}{digits}"


def _day(day: date) -> str:
    return f"{day.day} {day:%b %Y}"
