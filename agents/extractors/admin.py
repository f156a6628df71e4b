"""The list of extractions, and the panel that shows one on its document's page."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from agents.extractors.models import Extraction, ExtractionStatus
from agents.extractors.services import retry_extraction
from agents.runs.models import Run
from core.console import ReadOnlyAdmin, badge, caller_of, row_view
from core.console.cells import Tone
from core.spreadsheets import as_text
from knowledge.admin import document_section
from knowledge.models import Document

GIST_CHARS = 90
TONES: dict[str, Tone] = {
    ExtractionStatus.RUNNING: "accent",
    ExtractionStatus.WAITING: "warn",
    ExtractionStatus.SUCCEEDED: "good",
    ExtractionStatus.FAILED: "bad",
    ExtractionStatus.SKIPPED: "warn",
}


class ExtractorFilter(admin.SimpleListFilter):
    title = parameter_name = "agent"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        rows = model_admin.get_queryset(request).exclude(agent_name="").order_by("agent_name")
        return [(name, name) for name in rows.values_list("agent_name", flat=True).distinct()]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.filter(agent_name=self.value()) if self.value() else queryset


@admin.register(Extraction)
class ExtractionAdmin(ReadOnlyAdmin):
    when_empty = (
        "Give an agent the category extractor, with an origin and a doctype. Then upload a file "
        "with the same two in Documents, and what the agent finds in it is listed here."
    )
    row_views = ("retry",)

    list_display = ["document", "folder", "agent_name", "outcome", "result", "added"]
    list_filter = ["status", ExtractorFilter]
    list_before_template = "extractors/export.html"
    search_fields = ["version__document__source"]
    search_help_text = "Document"

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).with_document()

    def document(self, extraction: Extraction) -> str:
        return str(extraction)

    def folder(self, extraction: Extraction) -> str:
        return extraction.version.document.scope

    @admin.display(description="status")
    def outcome(self, extraction: Extraction) -> str:
        return _badge(extraction)

    def result(self, extraction: Extraction) -> str:
        found = ", ".join(f"{key}: {text}" for key, text in _fields(extraction))
        gist = extraction.error["message"] if extraction.error else found
        return Truncator(gist).chars(GIST_CHARS)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any) -> HttpResponse:
        return _to_document(self.get_object(request, object_id))

    @row_view("POST")
    def retry(self, request: HttpRequest, extraction: Extraction) -> HttpResponse:
        retry_extraction(caller_of(request), extraction)
        return _to_document(extraction)


@document_section
def extracted(request: HttpRequest, document: Document, version: int | None) -> SafeString:
    if not (document.origin or document.doctype):
        return SafeString()
    caller = caller_of(request)
    context: dict[str, Any] = {"document": document}
    if found := Extraction.objects.visible_to(caller).filter(version__document=document).first():
        context |= {
            "extraction": found,
            "badge": _badge(found),
            "fields": _fields(found),
            "may_open_run": Run.objects.visible_to(caller).filter(id__in=[found.run_id]).exists(),
        }
    return render_to_string("extractors/extracted.html", context, request)


def _badge(extraction: Extraction) -> str:
    return badge(extraction.status, TONES.get(extraction.status, "plain"))


def _fields(extraction: Extraction) -> list[tuple[str, str]]:
    return [(key, as_text(value)) for key, value in (extraction.output or {}).items()]


def _to_document(extraction: Extraction) -> HttpResponse:
    return redirect("admin:knowledge_document_change", extraction.version.document_id)
