"""Where to read the answer to a question, so that all that its caller may see counts once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db import connection, transaction
from django.db.models import Q, TextField, Value
from django.db.models.functions import Coalesce

from agentconsole.overview import sources
from agentconsole.overview.adding import Source
from agentconsole.overview.figures import DAY
from agentconsole.overview.jobs import first_untallied_day
from agentconsole.overview.models import Share
from agentconsole.overview.query import UsageQuery
from agentconsole.overview.shares import monday_from
from agents.models import Agent
from core.accounts.caller import Caller


@dataclass(frozen=True, slots=True)
class Scope:
    by: str
    days: list[date]
    wanted: Q
    shares: list[Share]
    loose: list[Source]  # all that is in none of the shares

    @property
    def name(self) -> Any:
        return Coalesce(sources.COLUMNS[self.by], Value(""), output_field=TextField())

    def subtotals(self, by: str) -> Source:
        found = sources.subtotals(self.shares, by, self.days[0], self.days[-1] + DAY)
        return found.where(self.wanted)

    def shared_days(self) -> list[Source]:
        return [self.subtotals(self.by)] if self.shares else []

    def shared_period(self) -> list[Source]:
        """The same sums as `shared_days`, in far fewer rows, which do not tell days apart."""
        if not (self.shares and all(share.has_running_totals for share in self.shares)):
            return self.shared_days()
        monday = monday_from(self.days[0])
        return [
            self.subtotals(self.by).where(day__lt=monday),
            sources.running_totals(self.shares, self.by, monday).where(self.wanted),
        ]


@contextmanager
def scope_of(caller: Caller, query: UsageQuery) -> Iterator[Scope]:
    """Inside, the database stands still, so that the job cannot move figures between sources."""
    is_outermost = not connection.in_atomic_block
    with transaction.atomic():
        if is_outermost:
            with connection.cursor() as cursor:
                cursor.execute(
                    "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;"
                    " SET LOCAL work_mem = '32MB'; SET LOCAL jit = off"
                )
        yield _scope(caller, query)


def _scope(caller: Caller, query: UsageQuery) -> Scope:
    days = query.period()
    first, end = days[0], days[-1] + DAY
    untallied = max(first, first_untallied_day())
    tallies = sources.tallies(first, untallied)
    live = [
        sources.runs(untallied, end),
        sources.charges(untallied, end),
        sources.feedback(first, end),
    ]
    # One agent's tallies, or one person's, are found by an index.
    is_narrow = query.agent or query.person
    ready = [] if is_narrow else list(Share.objects.filter(has_subtotals=True))
    if caller.is_admin:
        shares = [share for share in ready if share.agent_ids is None][:1]
        loose = live if shares else [*live, tallies]
    else:
        shares, loose = _visible_to(caller, ready, tallies, live)
    wanted = Q(**{sources.COLUMNS[key]: value for key, value in query.filters.items()})
    return Scope(query.by, days, wanted, shares, [source.where(wanted) for source in loose])


def _visible_to(
    caller: Caller, ready: list[Share], tallies: Source, live: list[Source]
) -> tuple[list[Share], list[Source]]:
    """The ledger's rule: their own use, and anyone's use of the agents that they edit."""
    edited = set(Agent.objects.editable_by(caller).order_by().values_list("id", flat=True))
    unshared, shares = set(edited), []
    for share in ready:
        if share.agent_ids and unshared.issuperset(share.agent_ids):
            unshared.difference_update(share.agent_ids)
            shares.append(share)
    own, of_edited = Q(user_id=caller.user_id), sources.of_agents(edited)
    return shares, [
        tallies.where(sources.of_agents(unshared)),
        tallies.where(own, ~of_edited),
        *(source.where(own | of_edited) for source in live),
    ]
