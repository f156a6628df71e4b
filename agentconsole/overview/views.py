"""The home page's figures, and their CSV."""

from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from agentconsole.overview.export import csv_response
from agentconsole.overview.plots import MEASURES, NAMELESS, plots_of
from agentconsole.overview.query import UsageQuery
from agentconsole.overview.sources import COLUMNS
from agentconsole.overview.usage import usage_for
from core.console import caller_of
from core.errors import Invalid

ROWS = 10
PERIODS = (7, 30, 90)


@require_safe
def panels(request: HttpRequest) -> HttpResponse:
    """The home page fetches them, so that the rest of it need not wait."""
    try:
        query, problem = UsageQuery.parse(request.GET), ""
    except Invalid as error:
        query, problem = UsageQuery(), error.message
    usage = usage_for(caller_of(request), query, top=ROWS)
    context = {
        "problem": problem,
        "query": query,
        "groupings": list(COLUMNS),
        "periods": PERIODS,
        "total": usage.total,
        "measures": MEASURES,
        "plots": plots_of(usage) if usage.daily else [],
        "groups": [
            {
                "name": name or NAMELESS[query.by],
                "link": name and _looking_into(query, name),
                "cells": [measure.text(figures) for measure in MEASURES],
            }
            for name, figures in usage.groups.items()
        ],
        "unlisted": usage.names - len(usage.groups),
    }
    return render(request, "overview/usage.html", context)


def export(request: HttpRequest) -> HttpResponse:
    try:
        return csv_response(caller_of(request), UsageQuery.parse(request.GET))
    except Invalid as error:
        messages.error(request, error.message)
        return redirect("admin:index")


def _looking_into(query: UsageQuery, name: str) -> str:
    """Only this one, broken down by the next thing that is not yet chosen."""
    filters = query.filters | {query.by: name}
    by = next((key for key in COLUMNS if key not in filters), query.by)
    return "?" + urlencode({"by": by, "days": query.days, **filters})
