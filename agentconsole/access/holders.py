"""Which of the agents that have a folder or a tool each person may use.

There may be thousands of both, so no person is tried against each agent.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import Case, Exists, F, OuterRef, Q, When

from agentconsole.access.answers import MAX_REASONS, More, Reason, Ways
from agents.models import Revision, Visibility
from core.accounts.caller import Caller


class Holder(NamedTuple):
    name: str
    owner_id: int
    organization_id: int | None
    visibility: str


def revisions_with(wanted: Q, *parts: str) -> Iterable[tuple[Holder, bool, Any]]:
    """Of agents that are on, by name: whether callers get that revision, and parts of its spec."""
    newer = Revision.objects.filter(agent=OuterRef("agent"), number__gt=OuterRef("number"))
    is_served = Case(
        When(number=F("agent__published"), then=True),
        When(~Exists(newer), agent__published=None, then=True),
        default=False,
    )
    revisions = Revision.objects.filter(wanted, agent__enabled=True, agent__archived_at=None)
    columns = [f"agent__{field}" for field in Holder._fields]
    rows = revisions.order_by("agent__name").values_list(
        *columns, is_served, *(f"spec__{part}" for part in parts)
    )
    width = len(columns)
    return ((Holder(*row[:width]), row[width], row[width + 1 :]) for row in rows)


def through_agents(people: list[Caller], agents: list[Holder], code: str, message: str) -> Ways:
    """`message` has {} for an agent's name. The rule is that of `why_uses`."""
    reasons = [Reason(code, message.format(agent.name)) for agent in agents]
    public: list[int] = []  # each of these holds places in `agents`
    owned: dict[int, set[int]] = defaultdict(set)
    edited: dict[int | None, set[int]] = defaultdict(set)
    shared: dict[int | None, set[int]] = defaultdict(set)
    for place, agent in enumerate(agents):
        if agent.visibility == Visibility.PUBLIC:
            public.append(place)
            continue
        owned[agent.owner_id].add(place)
        edited[agent.organization_id].add(place)
        if agent.visibility == Visibility.ORG:
            shared[agent.organization_id].add(place)

    def others_of(person: Caller) -> set[int]:
        if person.is_admin:
            return set().union(*owned.values())
        if person.is_staff:
            return owned[person.user_id].union(*(edited[id] for id in person.organization_ids))
        return set().union(*(shared[id] for id in person.organization_ids))

    for person in people:
        others = others_of(person)
        first = sorted([*public[:MAX_REASONS], *others])[:MAX_REASONS]
        yield from ((person, reasons[place]) for place in first)
        yield person, More(len(public) + len(others) - len(first))
