"""Schedules without beat."""

from agents.models import Agent
from core.jobs.schedules.models import Schedule
from core.jobs.schedules.ticking import tick
from evals.models import Case, Suite


def suite_of(person, agent, name="desk", **answers):
    """Shared as its agent is. Each keyword is a case's name and input, with its reference."""
    row = Agent.objects.get(name=agent)
    suite = Suite.objects.create(
        name=name, owner=person.user, agent=row, organization=row.organization
    )
    Case.objects.bulk_create(
        Case(suite=suite, name=case, input=case, expected={"answer": answer})
        for case, answer in answers.items()
    )
    return suite


def come_due(name="nightly"):
    """Ticks at the schedule's next time, and returns that."""
    due_at = Schedule.objects.get(name=name).next_at
    tick(due_at)
    return due_at


def firings(person, name="nightly"):
    return person.api("GET", f"/schedules/{name}/firings")["results"]
