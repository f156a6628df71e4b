"""What a picker offers for the words typed into it, however many rows there are."""

from typing import Any

from django.db.models import Case, Q, When

from core.text import storable

MOST = 20
MAX_SEARCH_LENGTH = 200


def matches_among(rows: Any, search: str, about: str) -> dict[str, Any]:
    """The very name comes first, so that it can be picked however many others contain it."""
    search = storable(search)[:MAX_SEARCH_LENGTH].strip()
    for word in search.split():
        rows = rows.filter(Q(name__icontains=word) | Q((f"{about}__icontains", word)))
    if search:
        closeness = Case(
            When(name__iexact=search, then=0), When(name__istartswith=search, then=1), default=2
        )
        rows = rows.order_by(closeness, "name")
    found = [
        {"name": name, "summary": text}
        for name, text in rows.values_list("name", about)[: MOST + 1]
    ]
    return {"results": found[:MOST], "has_more": len(found) > MOST}
