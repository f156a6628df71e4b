"""How a higher floor adds a panel, or a button, to the page of a lower floor's row."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from django.db.models import Model
from django.http import HttpRequest

Part = Callable[[HttpRequest, Any], str]
Place = list[tuple[tuple[type[Model], ...], Part]]

_SECTIONS: Place = []
_BUTTONS: Place = []


def _add(place: Place, *kinds: type[Model]) -> Callable[[Part], Part]:
    def register(part: Part) -> Part:
        place.append((kinds, part))
        return part

    return register


def _render(place: Place, request: HttpRequest, row: Any) -> Iterator[str]:
    """Lazy, so that they cost nothing on a page that does not show them."""
    return (part(request, row) for kinds, part in place if isinstance(row, kinds))


row_section, sections_of = partial(_add, _SECTIONS), partial(_render, _SECTIONS)
row_button, buttons_of = partial(_add, _BUTTONS), partial(_render, _BUTTONS)
