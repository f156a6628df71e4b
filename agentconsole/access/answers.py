from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from core.accounts.caller import Caller
from core.accounts.models import Membership, User

MAX_REASONS = 10


@dataclass(frozen=True, slots=True)
class Reason:
    code: str
    message: str


@dataclass(frozen=True, slots=True)
class More:
    """Reasons that are only counted, since they come after `MAX_REASONS` of their kind."""

    count: int


Ways = Iterable[tuple[Caller, Reason | More]]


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
    notes: list[Reason]


class Everyone:
    """All accounts, read once. `callers` are the active ones."""

    def __init__(self) -> None:
        joined: dict[int, set[int]] = defaultdict(set)
        for user_id, organization_id in Membership.objects.values_list("user", "organization"):
            joined[user_id].add(organization_id)
        users = User.objects.values_list(
            "id", "username", "role", "is_active", "is_service_account", named=True
        )
        self.by_id = {
            user.id: Caller(user.id, user.username, user.role, frozenset(joined[user.id]))
            for user in users
        }
        self._active = [user for user in users if user.is_active]
        self.callers = [self.by_id[user.id] for user in self._active]

    def answer(self, subject: str, ways: Ways, notes: Iterable[Reason] = ()) -> AccessAnswer:
        reasons: dict[int, list[Reason]] = defaultdict(list)
        more: dict[int, int] = defaultdict(int)
        for person, way in ways:
            if isinstance(way, More):
                more[person.user_id] += way.count
            else:
                reasons[person.user_id].append(way)
        people = [
            Reacher(
                user.username,
                user.role,
                user.is_service_account,
                found[:MAX_REASONS],
                len(found[MAX_REASONS:]) + more[user.id],
            )
            for user in self._active
            if (found := reasons[user.id])
        ]
        return AccessAnswer(subject, people, list(notes))
