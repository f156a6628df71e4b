"""A field's values as JSON carries them, and as Python and PostgreSQL hold them."""

import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any

from core.text import storable
from knowledge.catalog.definition.catalog import Catalog
from knowledge.catalog.definition.fields import Field, Kind, nfc

MAX_DIGITS = 38
MAX_ID_LENGTH = 256
MAX_TEXT_LENGTH = 100_000
MAX_LIST_LENGTH = 100
# Far enough from the calendar's ends that no time zone or period steps over them.
YEARS = range(2, 9999)

_DECIMAL = re.compile(r"-?[0-9]{1,60}(\.[0-9]{1,60})?")
_EXPECTED = {
    Kind.ID: "text",
    Kind.TEXT: "text",
    Kind.ENUM: "text",
    Kind.BOOLEAN: "true or false",
    Kind.INTEGER: "a whole number",
    Kind.DECIMAL: 'a number in a string, such as "12.5"',
    Kind.MONEY: 'an amount in a string, such as "12.50"',
    Kind.DATE: 'a date such as "2026-07-14"',
    Kind.TIMESTAMP: 'a time with its offset, such as "2026-07-14T07:20:00Z"',
    Kind.PERIOD: 'the first day of a period, such as "2026-07-01"',
    Kind.TEXT_LIST: f"a list of up to {MAX_LIST_LENGTH} texts",
    Kind.EVIDENCE: f'a list of up to {MAX_LIST_LENGTH} {{"executionReceipt": …}}',
}


class BadValue(ValueError):
    """Its text says what the value should be, and does not repeat the value."""


def from_json(field: Field, value: Any) -> Any:
    """Strict: nothing is rounded, guessed or passed through a float. Null is refused."""
    match field.kind, value:
        case Kind.ID | Kind.TEXT | Kind.ENUM, str():
            return checked_text(field, value)
        case Kind.BOOLEAN, bool():
            return value
        case _, bool():
            pass
        case Kind.INTEGER | Kind.DECIMAL | Kind.MONEY, int():
            return checked_number(field, Decimal(value))
        case Kind.INTEGER | Kind.DECIMAL | Kind.MONEY, str() if _DECIMAL.fullmatch(value):
            return checked_number(field, Decimal(value))
        case (Kind.DATE | Kind.PERIOD, str(text)) | (Kind.PERIOD, {"start": str(text)}):
            if day := _iso(date, text):
                return day
        case Kind.TIMESTAMP, str():
            if (moment := _iso(datetime, value)) and moment.tzinfo:
                return moment.astimezone(UTC)
        case Kind.TEXT_LIST, list() if _is_list_of(str, value):
            return [checked_text(field, item) for item in value]
        case Kind.EVIDENCE, list() if _is_list_of(dict, value) and all(map(_is_evidence, value)):
            return value
    raise BadValue(f"It must be {_EXPECTED[field.kind]}.")


def to_json(field: Field, value: Any, catalog: Catalog) -> Any:
    if value is None:
        return None
    match field.kind:
        case Kind.INTEGER:
            return int(value)
        case Kind.DECIMAL | Kind.MONEY:
            # An outside table may hold more places than its field says. They are all shown.
            return f"{value:.{max(field.scale, places_in(value))}f}"
        case Kind.DATE:
            return value.isoformat()
        case Kind.TIMESTAMP:
            return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
        case Kind.PERIOD:
            return {
                "start": value.isoformat(),
                "endExclusive": period_after(value, field.grain).isoformat(),
                "timezone": catalog.timezone,
            }
    return value


def period_after(start: date, grain: str | None) -> date:
    if grain == "month":
        return (start.replace(day=1) + timedelta(31)).replace(day=1)
    return start + timedelta(7 if grain == "week" else 1)


def checked_text(field: Field, text: str) -> str:
    text = nfc(storable(text))
    if field.kind is Kind.ENUM and text not in field.values:
        raise BadValue(f"It must be one of: {', '.join(field.values)}.")
    if len(text) > (most := MAX_ID_LENGTH if field.kind is Kind.ID else MAX_TEXT_LENGTH):
        raise BadValue(f"It is longer than {most:,} characters.")
    return text


def checked_number(field: Field, number: Decimal) -> Decimal | int:
    whole = field.kind is Kind.INTEGER
    if number.adjusted() >= MAX_DIGITS - field.scale or (whole and abs(number) >= 2**63):
        raise BadValue("It is too large.")
    if places_in(number) > field.scale:
        raise BadValue(
            f"It has more than {field.scale} decimal places."
            if field.scale
            else "It must be a whole number."
        )
    return int(number) if whole else number


def places_in(number: Decimal) -> int:
    """Not counting zeros at the end."""
    return len(f"{number:f}".partition(".")[2].rstrip("0"))


def _iso(kind: Any, text: str) -> Any:
    try:
        value = kind.fromisoformat(text)
    except ValueError:
        return None
    return value if value.year in YEARS else None


def _is_list_of(kind: type, items: list[Any]) -> bool:
    return len(items) <= MAX_LIST_LENGTH and all(isinstance(item, kind) for item in items)


def _is_evidence(item: dict[str, Any]) -> bool:
    return list(item) == ["executionReceipt"] and isinstance(item["executionReceipt"], str)
