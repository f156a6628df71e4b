"""The page of a whole result. It is outside the admin, so that members have it too."""

from datetime import datetime, tzinfo
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from core.console.access import caller_of
from core.errors import AppError, NotFound
from core.spreadsheets import as_text
from knowledge.catalog.definition import Kind
from knowledge.catalog.definition.fields import NUMERIC
from knowledge.catalog.log.opening import WholeResult, open_result
from knowledge.catalog.query.conditions import TEMPORAL
from knowledge.catalog.query.explaining import projection
from providers.messages import Json

_STYLES = dict.fromkeys(NUMERIC, "query-number") | dict.fromkeys(TEMPORAL, "query-time")


@never_cache
@login_required
@require_GET
def whole_result(request: HttpRequest, receipt: str) -> HttpResponse:
    caller = caller_of(request)
    frame = {"title": "Result", "receipt": receipt}
    try:
        shown, status = _shown(open_result(caller, receipt)), 200
    except NotFound:
        raise Http404 from None
    except AppError as error:
        shown, status = {"problem": error.message}, error.status
    return render(request, "catalog/log/result.html", frame | shown, status=status)


def _shown(whole: WholeResult) -> Json:
    schema, zone = whole.result.schema, whole.plan.source.catalog.zone
    styles = [_STYLES.get(column["kind"], "") for column in schema]
    rows = [[_text(each, row[each["id"]], zone) for each in schema] for row in whole.result.rows]
    return {
        "whole": whole,
        "projection": projection(whole.plan),
        "headings": list(zip(whole.headings, styles, strict=True)),
        "rows": [list(zip(row, styles, strict=True)) for row in rows],
    }


def _text(column: Json, value: Any, zone: tzinfo) -> str:
    if value is None:
        return "—"
    if column["kind"] == Kind.TIMESTAMP:
        return f"{datetime.fromisoformat(value).astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"
    if column["kind"] == Kind.PERIOD:
        return str(value["start"][:7] if column["grain"] == "month" else value["start"])
    return as_text(value)


urlpatterns = [path("<str:receipt>", whole_result, name="query-result")]
