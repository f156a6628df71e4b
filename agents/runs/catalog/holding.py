"""The scope tokens that one run holds. Its model never sees them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from agents.runs.catalog.ledger import Ledger

# In place of the token of a run that has no scope, so that those below it get none either.
NO_SCOPE = ""


@dataclass(slots=True)
class Holding:
    tokens: dict[int, str] = field(default_factory=dict)  # by source
    ledger: Ledger = field(default_factory=Ledger)
    above: "Holding | None" = None

    def below(self, tokens: dict[int, str]) -> "Holding":
        return Holding(tokens, self.ledger, self)

    def tokens_for(self, source_id: int) -> Iterator[str]:
        """Its own, and those above it, which may have been narrowed while the tree waited."""
        if source_id in self.tokens:
            yield self.tokens[source_id]
        if self.above:
            yield from self.above.tokens_for(source_id)
