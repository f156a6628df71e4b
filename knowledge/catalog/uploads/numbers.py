"""Numbers and amounts as people write them: 1,234.50, 1.234,50 €, (£12)."""

import re
from collections import Counter
from collections.abc import Iterable
from decimal import Context, Decimal

# A sign that several currencies share stands for any of them. A draft takes the first.
SIGNS = {
    "£": "GBP EGP GIP",
    "€": "EUR",
    "$": "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP",
    "US$": "USD",
    "R$": "BRL",
    "¥": "JPY CNY",
    "₹": "INR",
    "₩": "KRW",
    "₺": "TRY",
    "₽": "RUB",
    "zł": "PLN",
    "Kč": "CZK",
    "kr": "SEK NOK DKK ISK",
}

_CURRENCY = re.compile("|".join([*map(re.escape, SIGNS), "(?<![A-Z])[A-Z]{3}(?![A-Z])"]))
_PLAIN = re.compile(r"-?[0-9]{1,40}(\.[0-9]{1,40})?")
_SIGNED = re.compile(r"\((?P<a>.+)\)|[-\u2212\u2013](?P<b>.+)|(?P<c>.+)-")


def _spelling(mark: str, other: str) -> re.Pattern[str]:
    group = f"[{other} '\u2019\u202f\u2009]"
    whole = rf"\d{{1,40}}|[1-9]\d{{0,2}}(?:{group}\d{{2,3}}){{0,12}}{group}\d{{3}}"
    return re.compile(
        rf"(?=[{mark}]?\d)({whole})?(?:[{mark}](\d{{1,40}}))?([eE][-+]?\d{{1,2}})?", re.ASCII
    )


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


def number_in(text: str, mark: str) -> Decimal | None:
    """`mark` is what stands before the decimals. A currency is passed over."""
    if mark == "." and _PLAIN.fullmatch(text):
        return Decimal(text)
    if len(text) > 120:
        return None
    text = _CURRENCY.sub("", text.removeprefix("'"), count=1).strip().removeprefix("+")
    if negative := _SIGNED.fullmatch(text):
        text = (negative["a"] or negative["b"] or negative["c"]).strip()
    if not (match := _SPELLINGS[mark].fullmatch(text)):
        return None
    whole, fraction, exponent = match.groups("")
    digits = "".join(filter(str.isdigit, whole))
    return Decimal(f"{'-' if negative else ''}{digits or 0}.{fraction}{exponent}")


def without_float_noise(number: Decimal) -> Decimal:
    """A formula's 0.1 + 0.2 as a spreadsheet shows it, to 15 digits. It never rounds a penny."""
    is_a_float = len(number.as_tuple().digits) in (16, 17) and number.adjusted() < 12
    return Context(prec=15).plus(number) if is_a_float else number


def currency_in(text: str) -> str | None:
    """The codes that the sign or code in it may stand for, with spaces between."""
    match = _CURRENCY.search(text)
    return SIGNS.get(match[0], match[0]) if match else None


def mark_shown_by(cells: Iterable[str]) -> str | None:
    """The decimal mark of most of the cells that can be read only one way."""
    votes: Counter[str] = Counter()
    for cell in cells:
        if "." in cell or "," in cell:
            marks = [mark for mark in ".," if number_in(cell, mark) is not None]
            if len(marks) == 1:
                votes[marks[0]] += 1
                if votes[marks[0]] == 1000:
                    break
    return max(votes, key=votes.__getitem__, default=None)
