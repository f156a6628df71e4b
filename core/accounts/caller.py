"""Who is acting. Plain data, so that it can travel into the loop, tools and jobs."""

from dataclasses import dataclass, field

from core.accounts.profile import Profile
from core.errors import Forbidden


@dataclass(frozen=True, slots=True)
class Caller:
    user_id: int
    username: str
    role: str
    organization_ids: frozenset[int] = frozenset()
    token_id: int | None = None
    profile: Profile = field(default_factory=Profile)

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
