"""A workbook's value as text: exact, or as its sheet shows it."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache

from xlfmt import format_value

# xlfmt has only English names and the Western calendar. English locales end in 09.
_OTHER_LOCALE = re.compile(r"\[\$-(?!\w*09\]|en)", re.IGNORECASE)


def exact(value: object) -> str:
    match value:
        case bool():
            return "TRUE" if value else "FALSE"
        case float():
            return f"{Decimal(repr(value + 0)):f}".removesuffix(".0")
        case datetime() if value.time() == time.min:
            return value.date().isoformat()
        case timedelta():
            minutes, rest = divmod(abs(value), timedelta(minutes=1))
            seconds = f"{rest.total_seconds():09.6f}".rstrip("0").rstrip(".")
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds}"
    return str(value)


def shown(value: object, code: str | None) -> str:
    if code and not isinstance(value, str | bool) and (text := _formatted(value, code)):
        return text
    if isinstance(value, float) and not (value.is_integer() and abs(value) < 1e18):
        return f"{value:.15g}"  # as many digits as Excel shows
    return exact(value)


@lru_cache(maxsize=10_000)
def _formatted(value: object, code: str) -> str:
    if isinstance(value, date) and _OTHER_LOCALE.search(code):
        return ""
    if isinstance(value, timedelta):
        value = value / timedelta(days=1)
    with suppress(ArithmeticError, ValueError):  # where Excel shows ####
        text = _single_spaced(value, code)
        if isinstance(value, int | float) and value < 0 and re.search("[1-9]", text):
            # Some formats mark a negative number by its colour alone.
            return f"-{text}" if text == _single_spaced(-value, code) else text
        return text
    return ""


def _single_spaced(value: object, code: str) -> str:
    return " ".join(format_value(value, code).split())
