"""A dataset's charts, with one viewer's rows or the reason that there are none."""

from dataclasses import dataclass

from django.utils.safestring import SafeString

from core.accounts.caller import Caller
from core.errors import AppError
from knowledge.catalog.charts.drawing import draw
from knowledge.catalog.derived.viewing import View, view_for
from knowledge.catalog.models import DerivedDataset
from providers.messages import Json


@dataclass(frozen=True, slots=True)
class Panel:
    charts: list[Json]
    view: View | None = None
    error: AppError | None = None

    def drawn(self) -> list[SafeString]:
        if not self.view:
            return []
        return [draw(each["name"], each["presentation"], self.view) for each in self.charts]


def panel_of(caller: Caller, dataset: DerivedDataset, charts: list[Json]) -> Panel:
    """With no charts, it is a table."""
    charts = charts or [{"name": dataset.name, "presentation": {"type": "table"}}]
    try:
        return Panel(charts, view_for(caller, dataset))
    except AppError as error:
        return Panel(charts, error=error)
