"""The built-in judge: it looks for the reference's numbers, or else for its words."""

import re
import unicodedata
from decimal import Decimal

from evals.scoring.outcome import Outcome
from evals.shapes import Expected, Verdict

MOST_NAMED = 20

_FINAL = re.compile(r"####[ \t]*([^\s#][^\n#]*)\Z")
_SPACES = "\u00a0\u2009\u202f'\u2019"  # which group digits, as a plain space cannot be known to
_NUMBER = re.compile(
    rf"""
    (?P<minus> (?<![0-9A-Za-z%)-]) [-\u2212\u2013] [$€£¥₹]? )?  # not the hyphen of A-114 or 3-5
    (?:
        (?P<comma> (?<!\d,) (?: \d{{1,3}} (?:[.{_SPACES}]\d{{3}}){{1,9}} | \d+ ) ,\d\d? (?!,?\d) )
      | (?P<dots> [1-9]\d{{0,2}} (?:\.\d{{3}}){{2,9}} (?!\.?\d) )
      | (?: [1-9]\d{{0,2}} (?:,\d\d){{0,4}} (?:[,{_SPACES}]\d{{3}}){{1,9}} (?!\d) | \d+ ) (?:\.\d+)?
      | (?<![\w.]) \.\d+
    )
    """,
    re.VERBOSE,
)


def compared(expected: Expected, outcome: Outcome) -> Verdict | None:
    reference = final_answer(expected.answer or "")
    if outcome.judged or not reference:
        return None
    if not (wanted := numbers_in(reference)):
        is_there = folded(reference) in folded(outcome.text)
        found = "contains" if is_there else "does not contain"
        return Verdict(score=is_there, reason=f"Built-in judge: the answer {found} the reference.")
    given = set(numbers_in(outcome.text))
    missing = [f"{number:f}" for number in wanted if number not in given]
    count = len(wanted) - len(missing)
    found = f"has {count} of the reference's {len(wanted)} numbers"
    if len(wanted) == 1:
        found = f"{'has' if count else 'lacks'} the reference's number"
    reason = f"Built-in judge: the answer {found}."
    if missing := missing[:MOST_NAMED]:
        reason += f" Missing: {', '.join(missing)}."
    return Verdict(score=count / len(wanted), reason=reason, missing=missing)


def final_answer(reference: str) -> str:
    """A worked solution that ends in `#### N` means N."""
    final = _FINAL.search(reference.strip())
    return final[1] if final and numbers_in(final[1]) else reference.strip()


def numbers_in(text: str) -> list[Decimal]:
    """Each value once, however it is written."""
    return list(dict.fromkeys(map(_value_of, _NUMBER.finditer(text))))


def _value_of(written: re.Match[str]) -> Decimal:
    point = "," if written["comma"] or written["dots"] else "."
    digits = re.sub(rf"[^\d{point}]", "", written[0]).replace(point, ".")
    return Decimal(f"-{digits}" if written["minus"] else digits)


def folded(text: str) -> str:
    """Without the differences of case, spacing and apostrophes."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    return " ".join(plain.split())
