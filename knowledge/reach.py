"""Where a search or a list may look."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Q

from knowledge.scopes import covers, prefix_below


@dataclass(frozen=True, slots=True)
class Reach:
    """Everything at or below `scopes`, but nothing at or below `closed`. No scopes is nothing."""

    scopes: tuple[str, ...] = ()
    closed: tuple[str, ...] = ()

    def __contains__(self, scope: str) -> bool:
        return covers(self.scopes, scope) and not covers(self.closed, scope)

    def __bool__(self) -> bool:
        return any(scope in self for scope in self.scopes)

    def as_filter(self, column: str = "scope") -> Q:
        return _at_or_below(self.scopes, column) & ~_at_or_below(self.closed, column)


def _at_or_below(scopes: Iterable[str], column: str) -> Q:
    found = Q(pk__in=[])
    for scope in scopes:
        found |= Q((column, scope)) | Q((f"{column}__startswith", prefix_below(scope)))
    return found
