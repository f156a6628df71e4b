import json
from dataclasses import replace
from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import Truncator

from core.console import ReadOnlyAdmin, badge, caller_of, row_view
from core.console.cells import Tone, moment
from core.console.filters import RelatedFilter
from core.errors import Conflict
from knowledge.catalog.access import scope_for
from knowledge.catalog.log.receipts import receipt_of
from knowledge.catalog.log.running import run_again
from knowledge.catalog.models import LoggedQuery
from knowledge.catalog.scope import Use

TONES: dict[str, Tone] = {"ok": "good", "rejected": "warn", "failed": "bad"}


@admin.register(LoggedQuery)
class QueryLog(ReadOnlyAdmin):
    when_empty = (
        "Every query of a source is listed here, with its plan, anchor and scope. "
        "Give an agent a source in its Catalog panel, and ask it about the data."
    )
    list_display = ["asked", "source", "by", "state", "rows", "when"]
    list_filter = ["status", ("source", RelatedFilter)]
    list_lookups = ("run_id",)
    search_fields = ["projection", "username", "agent"]
    show_full_result_count = False
    row_views = ("again",)

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).select_related("source").defer("source__definition")

    def change_view(self, request: HttpRequest, object_id: str, **options: Any) -> HttpResponse:
        entry = self.get_object(request, object_id)
        shown = {
            "state": self.state(entry),
            "receipt": receipt_of(entry),
            "query": json.dumps(entry.query, indent=2, ensure_ascii=False),
        }
        return self.page(request, "catalog/log/entry.html", entry, entry=entry, **shown)

    @row_view("POST")
    def again(self, request: HttpRequest, entry: LoggedQuery) -> HttpResponse:
        if not receipt_of(entry):
            raise Conflict("Only a query that was answered can be run again.")
        scope = replace(scope_for(caller_of(request), entry.source), use=Use(via="console"))
        return redirect("query-result", receipt_of(run_again(scope, entry).entry))

    @admin.display(description="query")
    def asked(self, entry: LoggedQuery) -> str:
        return Truncator(entry.projection or entry.errors[0]["message"]).chars(90)

    @admin.display(description="asked by", ordering="username")
    def by(self, entry: LoggedQuery) -> str:
        return f"{entry.username}, through {entry.agent}" if entry.agent else entry.username

    @admin.display(description="status", ordering="status")
    def state(self, entry: LoggedQuery) -> str:
        return badge(entry.get_status_display().lower(), TONES[entry.status])

    @admin.display(ordering="row_count")
    def rows(self, entry: LoggedQuery) -> int | None:
        return entry.row_count

    @admin.display(ordering="created_at")
    def when(self, entry: LoggedQuery) -> str:
        return moment(entry.created_at)
