"""A source's embedding specs on its page, and a search to try them with."""

from dataclasses import replace

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils import timezone

from core.console import RowsAdmin, caller_of, row_view
from core.console.sections import row_section
from knowledge.catalog.access import scope_for
from knowledge.catalog.log.receipts import receipt_of
from knowledge.catalog.log.results import PREVIEW_ROWS
from knowledge.catalog.log.running import run_query
from knowledge.catalog.models import Source
from knowledge.catalog.retrieval.progress import embedding_progress
from knowledge.catalog.scope import Use


@row_section(Source)
def embedding_specs(request: HttpRequest, source: Source) -> str:
    caller = caller_of(request)
    if not Source.objects.editable_by(caller).filter(pk=source.pk).exists():
        return ""
    context = {"source": source, "specs": embedding_progress(caller, source)}
    return render_to_string("catalog/records/specs.html", context, request)


class SearchPages(RowsAdmin):
    @row_view("POST")
    def try_search(self, request: HttpRequest, source: Source) -> HttpResponse:
        scope = replace(scope_for(caller_of(request), source), use=Use(via="console"))
        sent = request.POST
        search = {"kind": "semantic", "using": sent.get("using"), "text": sent.get("text")}
        query = {"version": "1", "mode": "retrieve", "from": sent.get("dataset"), "search": search}
        found = run_query(scope, query | {"take": PREVIEW_ROWS}, timezone.now())
        return redirect("query-result", receipt_of(found.entry))
