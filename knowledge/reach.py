"""Where a search or a list may look."""

import re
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
        granted = Q(pk__in=[])
        for scope in self.scopes:
            granted |= Q((column, scope)) | Q((f"{column}__startswith", prefix_below(scope)))
        if not self.closed:
            return granted
        # One pattern, since Django takes most of a millisecond over each further condition.
        closed = "|".join(re.escape(path.removesuffix("/")) for path in self.closed)
        return granted & ~Q((f"{column}__regex", f"^(?:{closed})(?:/|$)"))
