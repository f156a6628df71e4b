"""How the search box matches what was typed to the rows of one page."""

import re
from collections.abc import Iterator, Sequence
from string import Formatter
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.db.models.functions import Length

from core.accounts.caller import Caller

# Alone, or as the console writes it: after "run", or in an address.
_ID = re.compile(r"(?:^|run |/)([0-9a-f]{6}[0-9a-f-]{0,30})(?:$|[/#?])")
# The console writes `provider:name`, `desk@7`, `/specs/valve.md` and `valve.md, in /specs`.
_BETWEEN_NAMES = re.compile(r"[:/]|, in |@(?:\d+|draft),?(?!\S)")


def find_rows(
    model: Any, caller: Caller, typed: str, *, by: Sequence[str], called: str, limit: int
) -> Iterator[tuple[Any, str]]:
    """The key and the title of each. The shortest names come first, so an exact one leads."""
    names = [column for column in by if column != "id"]
    wanted = _with_each_word(names, typed) | (_with_id(typed) if "id" in by else Q())
    if not wanted:
        return
    order = [Length(names[0]), names[0]] if names else []
    shown = {column for _, column, _, _ in Formatter().parse(called) if column}
    rows = model.objects.visible_to(caller).filter(wanted).order_by(*order, "pk")
    for row in rows.values("pk", *shown)[:limit]:
        yield row["pk"], called.format_map(row)


def _with_each_word(columns: Sequence[str], typed: str) -> Q:
    wanted = Q()
    for word in _BETWEEN_NAMES.sub(" ", typed).split():
        wanted &= Q(*((f"{column}__icontains", word) for column in columns), _connector=Q.OR)
    return wanted


def _with_id(typed: str) -> Q:
    """The ids that begin so are a range of the primary key."""
    if not (match := _ID.search(typed.lower())):
        return Q()
    digits = match[1].replace("-", "")[:32]
    return Q(id__range=(UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f"))))
