"""Dates and times as people write them: 2026-07-14, 14/07/2026 07:20, July 14th, 2026."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, time
from functools import lru_cache

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"

# With hyphens the year must be whole, since 26-07-14 may as well start with it.
_EITHER_ORDER = re.compile(r"(\d\d?)([/.]|-(?=\d+-\d{4})) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)", re.ASCII)
_ISO = re.compile(r"\d{4}-?\d\d-?\d\d($|[T ])", re.ASCII)
_CLOCK = re.compile(
    r"(?:,?\s+(?:at )?|T)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?"
    r"\s*(?:([AP])\.?M\.?)?\s*(Z|UTC|GMT)?\s*([-+]\d\d(?::?\d\d)?)?\Z",
    re.IGNORECASE,
)
_DECORATION = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\bof\b|(?<=\bsep)t\b",
    re.IGNORECASE,
)
_WITH_NAMES = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%d %B %y", "%Y %b %d")


def moment_in(text: str, order: str) -> datetime | None:
    """It has a time zone only if the text does. A date alone is its midnight."""
    if len(text) > 80:
        return None
    if _ISO.match(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    clock = _CLOCK.search(text)
    day = _day_in(text[: clock.start()] if clock else text, order)
    with suppress(ValueError):
        return datetime.combine(day, _time_of(clock)) if day and clock else day
    return None


def order_shown_by(cells: Iterable[str]) -> str | None:
    """The order of most of the cells that can be read only one way."""
    votes: Counter[str] = Counter()
    has_dots = False
    for match in filter(None, map(_EITHER_ORDER.match, cells)):
        first, second = int(match[1]), int(match[3])
        has_dots |= match[2] == "."
        if (first > 12) != (second > 12):
            votes[DAY_FIRST if first > 12 else MONTH_FIRST] += 1
    return max(votes, key=votes.__getitem__, default=DAY_FIRST if has_dots else None)


def reads_both_ways(text: str) -> bool:
    if not _EITHER_ORDER.match(text):
        return False
    one, other = moment_in(text, DAY_FIRST), moment_in(text, MONTH_FIRST)
    return bool(one and other and one != other)


@lru_cache(maxsize=50_000)
def _day_in(text: str, order: str) -> datetime | None:
    words = " ".join(re.findall(r"[^\W_年月日]+", _DECORATION.sub("", text)))
    layouts: tuple[str, ...] = ("%Y %m %d", *_WITH_NAMES)
    if _EITHER_ORDER.fullmatch(text):
        start = "%d %m" if order == DAY_FIRST else "%m %d"
        layouts = (f"{start} %Y", f"{start} %y")
    for layout in layouts:
        with suppress(ValueError):
            return datetime.strptime(words, layout)
    return None


def _time_of(clock: re.Match[str]) -> time:
    hours, minutes, seconds, fraction, half, utc, offset = clock.groups()
    hour = int(hours)
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half.upper() == "P")
    zone = offset or ("Z" if utc else "")
    return time.fromisoformat(f"{hour:02}:{minutes}:{seconds or '00'}.{fraction or 0}{zone}")
