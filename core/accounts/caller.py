"""Who is acting. Plain data, so that it can travel into the loop, tools and jobs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from core.accounts.profile import Profile
from core.errors import Forbidden


@dataclass(frozen=True, slots=True)
class TokenLimits:
    """What a token takes away from its holder's rights."""

    read_only: bool = False
    agent_ids: frozenset[int] | None = None  # None is every agent, and an empty set is none
    expires_at: datetime | None = None

    @classmethod
    def of(
        cls, read_only: bool, agent_ids: Iterable[int] | None, expires_at: datetime | None
    ) -> "TokenLimits":
        return cls(read_only, None if agent_ids is None else frozenset(agent_ids), expires_at)

    @property
    def is_for_agents(self) -> bool:
        return self.agent_ids is not None


@dataclass(frozen=True, slots=True)
class Caller:
    user_id: int
    username: str
    role: str
    organization_ids: frozenset[int] = frozenset()
    token_id: int | None = None
    profile: Profile = field(default_factory=Profile)
    limits: TokenLimits = field(default_factory=TokenLimits)

    @property
    def is_admin(self) -> bool:
        return self.role == "admin"

    @property
    def is_staff(self) -> bool:
        return self.role in ("admin", "author")

    def require_admin(self, action: str) -> None:
        if not self.is_admin:
            raise Forbidden(f"Only an admin may {action}.")

    def require_staff(self, action: str) -> None:
        if not self.is_staff:
            raise Forbidden(f"Only an author or an admin may {action}.")

    def require_more_than_reading(self) -> None:
        if self.limits.read_only:
            raise Forbidden(
                "This token may only read. Use one that may also write.", code="token_limited"
            )

    def require_more_than_agents(self) -> None:
        if self.limits.is_for_agents:
            raise Forbidden(
                "This token may only talk to its agents. Use one that names no agents.",
                code="token_limited",
            )

    def require_lasting(self, action: str) -> None:
        """For whatever lets someone sign in, by which a token could outlive itself."""
        if self.limits.expires_at:
            raise Forbidden(f"A token that expires may not {action}.", code="token_limited")
