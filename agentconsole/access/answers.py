from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from core.accounts.caller import Caller
from core.accounts.models import User

MAX_REASONS = 10


@dataclass(frozen=True, slots=True)
class Reason:
    code: str
    message: str


Ways = Iterable[tuple[Caller, Reason]]


@dataclass(frozen=True, slots=True)
class Reacher:
    user: str
    role: str
    is_service_account: bool
    reasons: list[Reason]
    more_reasons: int


@dataclass(frozen=True, slots=True)
class AccessAnswer:
    subject: str
    people: list[Reacher]
    notes: list[Reason] = field(default_factory=list)


class Everyone:
    """All active accounts, read once."""

    def __init__(self) -> None:
        self._users = User.objects.filter(is_active=True).prefetch_related("memberships")
        self.callers = [
            Caller(
                user.id,
                user.username,
                user.role,
                frozenset(each.organization_id for each in user.memberships.all()),
            )
            for user in self._users
        ]

    def answer(self, subject: str, ways: Ways, notes: Iterable[Reason] = ()) -> AccessAnswer:
        reasons: dict[int, dict[Reason, None]] = defaultdict(dict)
        for person, reason in ways:
            reasons[person.user_id][reason] = None
        people = [
            Reacher(
                user.username,
                user.role,
                user.is_service_account,
                found[:MAX_REASONS],
                len(found[MAX_REASONS:]),
            )
            for user in self._users
            if (found := list(reasons[user.id]))
        ]
        return AccessAnswer(subject, people, list(notes))
