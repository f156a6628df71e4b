from dataclasses import dataclass
from typing import Self
from uuid import UUID

from core.accounts.caller import Caller
from providers.accounting import Purpose


@dataclass(frozen=True, slots=True)
class Payer:
    """Everyone that a call counts against. These are columns of the ledger too."""

    purpose: Purpose
    user_id: int | None = None
    token_id: int | None = None
    organization_ids: tuple[int, ...] = ()
    agent_id: int | None = None
    agent_name: str = ""
    agent_ids: tuple[int, ...] = ()  # the agents above it, and then itself
    run_id: UUID | None = None

    @classmethod
    def of(cls, caller: Caller | None, purpose: Purpose) -> Self:
        if caller is None:
            return cls(purpose)
        return cls(purpose, caller.user_id, caller.token_id, tuple(sorted(caller.organization_ids)))
