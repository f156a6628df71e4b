"""The answers that cited a document, on its page."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from agents.runs.models import Citation, Feedback, Rating, Run
from core.console import caller_of
from core.console.logs import LogPages
from knowledge.admin import document_section
from knowledge.models import Document

RUNS_PER_PAGE = 10


@document_section
def cited_by(request: HttpRequest, document: Document, version: int | None) -> SafeString:
    """With none of a run's words, because reading those is audited."""
    caller = caller_of(request)
    citing = Run.objects.visible_to(caller).live().citing(document, version)
    rows = citing.select_related("user").defer("text", "context_json")
    pages = LogPages(rows, RUNS_PER_PAGE, request.GET.get("cited", ""))
    page = pages.get_page(pages.number)
    runs = list(page)
    versions = _versions_cited(document, runs)
    complaints = Feedback.objects.visible_to(caller).filter(run__in=runs, rating=Rating.DOWN)
    context = {
        "page": page,
        "version": version,
        "answers": [(run, versions[run.id]) for run in runs],
        "faulted": set(complaints.values_list("run", flat=True)),
    }
    return render_to_string("runs/cited_by.html", context, request)


def _versions_cited(document: Document, runs: Sequence[Run]) -> dict[UUID, set[int]]:
    """Asked for this document's alone, the database would go through all its citations."""
    cited = Citation.objects.filter(run__in=runs)
    columns = ("run", "chunk__version__document", "chunk__version__number")
    versions = defaultdict(set)
    for run_id, document_id, number in cited.values_list(*columns):
        if document_id == document.id:
            versions[run_id].add(number)
    return versions
