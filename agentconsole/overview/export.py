from decimal import Decimal

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from agentconsole.overview.figures import Figures
from agentconsole.overview.usage import Usage
from core.money import money
from core.spreadsheets import BYTE_ORDER_MARK, csv_lines

MEASURES = [
    *("runs", "errors", "cost_usd", "unpriced_calls"),
    *("mean_seconds", "max_seconds", "thumbs_up", "thumbs_down"),
]


def csv_response(usage: Usage) -> HttpResponse:
    """A row for each day and name that had any use."""
    rows = [
        [day.isoformat(), name, *_cells(usage.daily[day, name])]
        for day, name in sorted(usage.daily)
    ]
    file_name = f"usage-by-{usage.query.by}-{usage.days[-1]}.csv"
    return HttpResponse(
        BYTE_ORDER_MARK + csv_lines([["day", usage.query.by, *MEASURES], *rows]),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, file_name)},
    )


def _cells(figures: Figures) -> list[object]:
    """Money loses its trailing zeros, or a spreadsheet would be given it as text."""
    values = [getattr(figures, name) for name in MEASURES]
    return [Decimal(money(each)) if isinstance(each, Decimal) else each for each in values]
