"""A team's dashboard, as one viewer is shown it."""

from typing import NamedTuple

from core.accounts.caller import Caller
from core.accounts.models import Organization
from knowledge.catalog.charts.panels import Panel, panel_of
from knowledge.catalog.derived.policy import Hidden
from knowledge.catalog.models import Publication


class Section(NamedTuple):
    publication: Publication
    panel: Panel


def dashboard_of(caller: Caller, team: Organization) -> list[Section]:
    """Newest first. What their scope does not reach leaves no trace."""
    published = Publication.objects.shared_with(caller).filter(team=team).with_datasets()
    sections = [
        Section(each, panel_of(caller, each.dataset, each.charts))
        for each in published.order_by("-decided_at")
    ]
    return [each for each in sections if not isinstance(each.panel.error, Hidden)]
