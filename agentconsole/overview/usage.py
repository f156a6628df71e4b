"""Runs, spend, errors, latency and feedback, day by day, as far as one caller may see them."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Literal

from django.db.models import Q
from django.http import QueryDict
from django.utils import timezone
from pydantic import BaseModel, Field

from agentconsole.overview import sources
from agentconsole.overview.figures import Figures, total_of
from agentconsole.overview.jobs import DAY, MAX_DAYS, first_untallied_day
from agents.models import Agent
from core.accounts.caller import Caller
from core.parsing import parse_as

COLUMNS = {"agent": "agent_name", "model": "model", "person": "user__username"}


class UsageQuery(BaseModel, frozen=True):
    by: Literal["agent", "model", "person"] = "agent"
    days: int = Field(30, ge=1, le=MAX_DAYS, description="In UTC, ending with today.")
    agent: str = Field("", description="Only this agent.")
    model: str = Field("", description="Only the models with this api_name.")
    person: str = Field("", description="Only this username.")

    @staticmethod
    def parse(parameters: QueryDict) -> "UsageQuery":
        return parse_as(UsageQuery, parameters.dict())

    @property
    def filters(self) -> dict[str, str]:
        return {key: value for key in COLUMNS if (value := getattr(self, key))}


@dataclass(frozen=True)
class Usage:
    query: UsageQuery
    days: list[date]
    daily: dict[tuple[date, str], Figures]  # by day and name; "" is no agent, or nobody

    @cached_property
    def groups(self) -> dict[str, Figures]:
        """By name, the busiest first."""
        totals: dict[str, Figures] = defaultdict(Figures)
        for (_, name), figures in self.daily.items():
            totals[name].add(figures)
        return dict(sorted(totals.items(), key=lambda g: (-g[1].runs, -g[1].known_cost_usd, g[0])))

    @cached_property
    def total(self) -> Figures:
        return total_of(self.groups.values())


def usage_for(caller: Caller, query: UsageQuery) -> Usage:
    end = timezone.now().date() + DAY
    first = end - query.days * DAY
    untallied = max(first, first_untallied_day())
    everything = [
        sources.tallies(first, untallied),
        sources.runs(untallied, end),
        sources.charges(untallied, end),
        sources.feedback(first, end),
    ]
    wanted = _visible_to(caller) & Q(**{COLUMNS[key]: v for key, v in query.filters.items()})
    shown = [replace(source, rows=source.rows.filter(wanted)) for source in everything]
    totals = sources.add_up(shown, "day", COLUMNS[query.by])
    daily = {(day, name or ""): figures for (day, name), figures in totals.items()}
    return Usage(query, [first + n * DAY for n in range(query.days)], daily)


def _visible_to(caller: Caller) -> Q:
    """The ledger's rule: their own use, and anyone's use of the agents that they edit."""
    if caller.is_admin:
        return Q()
    edited = Agent.objects.editable_by(caller).values("id")
    return Q(user_id=caller.user_id) | Q(agent_id__in=edited)
