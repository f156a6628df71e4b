"""Reads one cell as a value of its field, the way that its column is written."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from knowledge.catalog.definition import Field, Kind
from knowledge.catalog.definition.fields import LISTS, NUMERIC, TEXTUAL, nfc
from knowledge.catalog.definition.values import (
    YEARS,
    BadValue,
    checked_number,
    checked_text,
    from_json,
    places_in,
)
from knowledge.catalog.uploads import dates, numbers

NOTHING = frozenset({"", "null", "none", "n/a", "#n/a", "na", "nan", "nat", "-", "\u2014", "\\n"})
TRUTHS = {
    **dict.fromkeys(["true", "yes", "t", "y", "1"], True),
    **dict.fromkeys(["false", "no", "f", "n", "0"], False),
}


class Ambiguous(BadValue):
    """It holds for the whole column, so it is said once."""


@dataclass(frozen=True)
class CellReader:
    field: Field
    zone: ZoneInfo
    date_order: str | None = None
    decimal_mark: str | None = None
    is_typed: bool = False
    doubts_points: bool = False

    def read(self, text: str) -> Any:
        """None for an empty cell. Raises BadValue."""
        kind = self.field.kind
        if kind is Kind.ENUM and text in self.field.values:
            return text
        if kind in (Kind.ID, Kind.TEXT):
            return checked_text(self.field, text) or None
        if kind is Kind.ENUM and (value := self._values.get(_spelling(text))):
            return value
        if text.lower() in NOTHING:
            return None
        if kind in TEXTUAL:
            return checked_text(self.field, text)
        if kind in NUMERIC:
            return self._number(text)
        if kind in LISTS:
            return from_json(self.field, _list_in(text))
        if kind is Kind.BOOLEAN:
            if text.lower() not in TRUTHS:
                raise BadValue("It must be true or false, or yes or no.")
            return TRUTHS[text.lower()]
        return self._moment(text)

    @cached_property
    def _values(self) -> dict[str, str]:
        """An enum's values, by each spelling that fits just one."""
        spellings = Counter(map(_spelling, self.field.values))
        return {_spelling(v): v for v in self.field.values if spellings[_spelling(v)] == 1}

    def _number(self, text: str) -> Decimal | int:
        field = self.field
        if (number := numbers.number_in(text, self.decimal_mark or ".")) is None:
            if numbers.number_in(text, "." if self.decimal_mark == "," else ",") is not None:
                mark = "comma" if self.decimal_mark == "," else "point"
                raise BadValue(f"The column's numbers have a decimal {mark}.")
            raise BadValue("It is not a number.")
        if (written := numbers.currency_in(text)) and field.currency not in written.split():
            held = f"in {field.currency}" if field.currency else "not money"
            raise BadValue(f"It is in {written.split()[0]}, but the field is {held}.")
        if self.decimal_mark is None:
            self._require_one_reading(text, number)
        if self.is_typed and places_in(number) > field.scale:
            number = numbers.without_float_noise(number)
        return checked_number(field, number)

    def _require_one_reading(self, text: str, number: Decimal) -> None:
        """Where nothing else shows the mark, the field's places settle 1,250 or 1.250, not both."""
        doubtful = "." if self.field.scale < 3 else ".," if self.doubts_points else ","
        is_doubtful = any(mark in text for mark in doubtful)
        if is_doubtful and (other := numbers.number_in(text, ",")) not in (None, number):
            too_fine = places_in(number) > self.field.scale
            raise Ambiguous(
                f"It is {other:f} with a decimal comma, and {number:f} with a decimal point"
                f"{', which has too many places' if too_fine else ''}. "
                "Say which decimal mark the file has."
            )

    def _moment(self, text: str) -> date:
        if self.date_order is None and dates.reads_both_ways(text):
            raise Ambiguous(
                "It is ambiguous: the day may come first, or the month. "
                "Say which date order the file has."
            )
        moment = dates.moment_in(text, self.date_order or dates.DAY_FIRST)
        if moment is None or moment.year not in YEARS:
            order = f" in the column's {self.date_order} order" if self.date_order else ""
            raise BadValue(f"It is not a date{order}.")
        if self.field.kind is Kind.TIMESTAMP:
            return (moment if moment.tzinfo else self._local(moment)).astimezone(UTC)
        if moment.time() != time.min:
            raise BadValue("It has a time of day, which a date would lose.")
        return moment.date()

    def _local(self, moment: datetime) -> datetime:
        first, second = (moment.replace(tzinfo=self.zone, fold=fold) for fold in (0, 1))
        if first.utcoffset() == second.utcoffset():
            return first
        is_repeated = first.timestamp() < second.timestamp()
        if moment.time() == time.min:  # a day starts once, whatever the clocks do
            return first
        raise BadValue(
            f"The clocks in {self.zone} {'showed this time twice' if is_repeated else 'skipped it'}"
            f". Add its offset, such as {first:%z}, or say which time zone the file is in."
        )


def _spelling(text: str) -> str:
    return nfc(text).casefold().replace("_", " ")


def _list_in(text: str) -> Any:
    try:
        items = json.loads(text) if text.startswith("[") else None
    except (ValueError, RecursionError):
        items = None
    return [line for line in text.splitlines() if line] if items is None else items
