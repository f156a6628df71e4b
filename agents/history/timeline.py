"""An agent's revisions and publications as one list, and how it stands now."""

from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Value

from agents.history.differences import differences
from agents.models import Agent, Publication, Revision
from agents.spec import ModelSpec
from providers.models import LanguageModel

EVENTS_PER_PAGE = 20


@dataclass(frozen=True, slots=True)
class Event:
    row: Revision | Publication
    changed: list[str]  # of a revision: the parts that differ from the one before

    @property
    def is_revision(self) -> bool:
        return isinstance(self.row, Revision)


@dataclass(frozen=True, slots=True)
class Standing:
    newest: int
    published: int | None
    unpublished: list[str]  # the parts of the newest revision that callers do not get
    switched_off_model: str  # the served revision's, if it is

    @property
    def served(self) -> int:
        return self.published or self.newest


def standing_of(newest: Revision) -> Standing:
    agent = newest.agent
    if agent.published in (None, newest.number):
        return Standing(newest.number, agent.published, [], switched_off_model(newest))
    served = agent.revisions.get(number=agent.published)
    unpublished = _changed(served, newest)
    return Standing(newest.number, served.number, unpublished, switched_off_model(served))


def switched_off_model(revision: Revision) -> str:
    """The name of its model, if that would refuse every turn."""
    model = ModelSpec.model_validate(revision.spec["model"])
    usable = LanguageModel.objects.filter(id=model.id, enabled=True, archived_at=None)
    return "" if usable.exists() else str(model)


def timeline_of(agent: Agent, page_number: str | None) -> Page[Event]:
    """Newest first."""
    made = agent.revisions.order_by().values_list("created_at", "number", Value(True))
    published = agent.publications.order_by().values_list("created_at", "id", Value(False))
    moments = made.union(published, all=True).order_by("-created_at")
    page: Page[Any] = Paginator(moments, EVENTS_PER_PAGE).get_page(page_number)
    numbers = {key - back for _, key, is_revision in page if is_revision for back in (0, 1)}
    revisions = {row.number: row for row in agent.revisions.filter(number__in=numbers)}
    publications = agent.publications.in_bulk([key for _, key, is_made in page if not is_made])
    page.object_list = [
        Event(revisions[key], _changed(revisions.get(key - 1), revisions[key]))
        if is_revision
        else Event(publications[key], [])
        for _, key, is_revision in page
    ]
    return page


def _changed(before: Revision | None, after: Revision) -> list[str]:
    found = differences(before.spec, after.spec) if before else []
    return list(dict.fromkeys(difference.label.partition(": ")[0] for difference in found))
