from datetime import date
from decimal import Decimal
from functools import cache

from django.http import HttpResponse

from agentconsole.overview.figures import Figures
from agentconsole.overview.query import UsageQuery
from agentconsole.overview.scope import scope_of
from agentconsole.overview.usage import every_row
from core.accounts.caller import Caller
from core.downloads import CSV, saved_as
from core.money import money
from core.spreadsheets import BYTE_ORDER_MARK, KEPT_DIGITS, cell, csv_lines, quoted_lines

MEASURES = [
    *("runs", "errors", "cost_usd", "unpriced_calls"),
    *("mean_seconds", "max_seconds", "thumbs_up", "thumbs_down"),
]


def csv_response(caller: Caller, query: UsageQuery) -> HttpResponse:
    """A row for each day and name that had any use."""
    name_cell, day_cell = cache(cell), cache(date.isoformat)
    with scope_of(caller, query) as scope:
        # Not `csv_lines`: rows are many, and a spreadsheet could misread only a name or a cost.
        lines = quoted_lines(
            (day_cell(day), name_cell(name), *_cells(of)) for day, name, of in every_row(scope)
        )
    file_name = f"usage-by-{query.by}-{scope.days[-1]}.csv"
    return HttpResponse(
        BYTE_ORDER_MARK + csv_lines([["day", query.by, *MEASURES]]) + lines,
        headers=saved_as(file_name, CSV),
    )


def _cells(of: Figures) -> tuple[object, ...]:
    cost = None if (amount := of.cost_usd) is None else money(amount)
    if cost and len(cost) > KEPT_DIGITS:
        cost = cell(Decimal(cost))
    seconds = of.mean_seconds, of.max_seconds
    return of.runs, of.errors, cost, of.unpriced_calls, *seconds, of.thumbs_up, of.thumbs_down
