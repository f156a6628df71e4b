"""How a higher floor adds a panel to the page of a lower floor's row."""

from collections.abc import Callable, Iterator
from typing import Any

from django.db.models import Model
from django.http import HttpRequest

Section = Callable[[HttpRequest, Any], str]

_SECTIONS: list[tuple[tuple[type[Model], ...], Section]] = []


def row_section(*kinds: type[Model]) -> Callable[[Section], Section]:
    def register(section: Section) -> Section:
        _SECTIONS.append((kinds, section))
        return section

    return register


def sections_of(request: HttpRequest, row: Any) -> Iterator[str]:
    """Lazy, so that they cost nothing on a page that does not show them."""
    return (section(request, row) for kinds, section in _SECTIONS if isinstance(row, kinds))
