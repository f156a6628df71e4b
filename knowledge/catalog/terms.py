"""One narrowing of a scope: an agent's binding, or what it hands to a sub-agent."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Self

from core.errors import Conflict, Invalid
from knowledge.catalog.scope import ALL, Budgets, Names, Scope


@dataclass(frozen=True, slots=True)
class Terms:
    """What is left out stays as it is. Tokens hold these, so a field is never renamed."""

    capabilities: tuple[str, ...] | Literal["*"] = ALL
    partitions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    budgets: Budgets = field(default_factory=Budgets)
    expiry: datetime | None = None

    @classmethod
    def of(cls, scope: Scope) -> Self:
        limited = {name: values for name, values in scope.partitions.items() if values is not None}
        partitions = {name: tuple(sorted(values)) for name, values in limited.items()}
        return cls(tuple(sorted(scope.capabilities)), partitions, scope.budgets, scope.expiry)

    def narrow(self, scope: Scope) -> Scope:
        # Going on without a partition that was renamed would show every value of it.
        if self.partitions.keys() - scope.catalog.partitions:
            message = "This scope names a partition that the catalog no longer has."
            raise Conflict(message, code="scope_outdated")
        return scope.narrowed(
            capabilities=self.capabilities,
            partitions=self.partitions,
            budgets=self.budgets,
            expiry=self.expiry,
        )


def partitions_in(scope: Scope) -> set[str]:
    """Those of the datasets that it may see."""
    return {name for dataset in scope.datasets() for name in dataset.partitions}


def require_nameable(
    scope: Scope, capabilities: Names, partitions: Collection[str], field: str
) -> None:
    """What the scope hides is refused in the same words as what does not exist."""
    for key, given, known in [
        ("capabilities", capabilities, scope.capabilities),
        ("partitions", partitions, partitions_in(scope)),
    ]:
        if given != ALL and (unknown := set(given) - known):
            choices = ", ".join(sorted(known)) or "nothing"
            message = f"There is no “{min(unknown)}”. You may name: {choices}."
            raise Invalid(message, field=f"{field}.{key}")
