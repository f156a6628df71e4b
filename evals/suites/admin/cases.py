"""The pages on which a suite's cases are written and imported."""

from typing import Any, ClassVar
from urllib.parse import unquote

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import URLPattern, path

from agents.reachable import reachable_from
from core.accounts.caller import Caller
from core.console import RowsAdmin, caller_of, row_view
from core.console.forms import show_refusal
from core.errors import AppError, Invalid
from core.spreadsheets import as_text
from core.writes import configuring
from evals.models import Case, Suite
from evals.suites import services
from evals.suites.admin.case_form import CaseForm
from evals.suites.admin.forms import ChosenCasesForm
from evals.suites.files.export import export_response
from evals.suites.files.reading import Reading, read_cases
from evals.suites.files.records import MAX_FILE_BYTES
from evals.suites.files.roles import Role
from evals.suites.serializers import PREVIEWED
from providers.tools.listing import usable_names

CASES_PER_PAGE = 20
MAX_SUGGESTIONS = 30


class CasePages(RowsAdmin):
    row_views: ClassVar[tuple[str, ...]] = (
        "add_case",
        "delete_cases",
        "import_cases",
        "preview_cases",
        "export_cases",
    )

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.change_case)
        own = path("<str:object_id>/cases/<int:case_id>/", view, name="evals_suite_case")
        return [own, *super().get_urls()]

    @row_view("GET", "POST")
    def add_case(self, request: HttpRequest, suite: Suite) -> HttpResponse:
        return self._edit(request, suite, None)

    def change_case(self, request: HttpRequest, object_id: str, case_id: int) -> HttpResponse:
        suite = self.get_object(request, object_id)
        if (case := suite.cases.filter(id=case_id).first()) is None:
            raise Http404
        return self._edit(request, suite, case)

    def _edit(self, request: HttpRequest, suite: Suite, case: Case | None) -> HttpResponse:
        caller = caller_of(request)
        form = CaseForm(case.shape if case else None, request.POST or None)
        if form.is_valid():
            try:
                with configuring(caller):
                    if case and suite.cases.filter(id=case.id).exists():
                        services.change_case(caller, case, form.case())
                    else:
                        services.check_case(shape := form.case())
                        (case,) = services.add_cases(caller, suite, [shape])
            except AppError as error:
                show_refusal(form, error)
            else:
                messages.success(request, "The case was saved.")
                if "another" in request.POST:
                    return redirect(self.url_of(suite, "add_case"))
                earlier = suite.cases.filter(id__lt=case.id).count()
                return redirect(f"{self.url_of(suite)}?page={earlier // CASES_PER_PAGE + 1}")
        context = {
            "title": "Case" if case else "New case",
            "form": form,
            "case": case,
            "other_metadata": [(key, as_text(value)) for key, value in form.other_metadata.items()],
            "suggested": _suggestions(caller, suite),
        }
        return self.page(request, "evals/suites/case.html", suite, **context)

    @row_view("POST")
    def delete_cases(self, request: HttpRequest, suite: Suite) -> HttpResponse:
        form = ChosenCasesForm(request.POST)
        if not (form.is_valid() and (ids := form.cleaned_data["ticked"])):
            raise Invalid("Tick the cases to delete.")
        services.delete_cases(caller_of(request), suite, ids)
        messages.success(request, f"Deleted {_counted(len(ids))}.")
        return redirect(self.url_of(suite))

    @row_view("GET")
    def export_cases(self, request: HttpRequest, suite: Suite) -> Any:
        return export_response(suite, request.GET.get("format", "csv"))

    @row_view("GET", "POST")
    def import_cases(self, request: HttpRequest, suite: Suite) -> HttpResponse:
        """The page's script asks for JSON, so that the file stays chosen after a refusal."""
        refusal, wants_page = "", request.accepts("text/html")
        if request.method == "POST":
            write = services.replace_cases if "replace" in request.POST else services.add_cases
            try:
                reading = _read_upload(request)
                reading.require_sound()
                cases = write(caller_of(request), suite, reading.cases)
            except AppError as error:
                refusal = error.reason
                if not wants_page:
                    return JsonResponse({"refusal": refusal}, status=error.status)
            else:
                messages.success(request, f"Imported {_counted(len(cases))}.")
                url = self.url_of(suite)
                return redirect(url) if wants_page else JsonResponse({"next": url})
        limits = {"max_bytes": MAX_FILE_BYTES, "max_cases": services.MAX_CASES}
        context = {"title": "Import cases", "refusal": refusal, **limits}
        return self.page(request, "evals/suites/import.html", suite, **context)

    @row_view("POST")
    def preview_cases(self, request: HttpRequest, suite: Suite) -> HttpResponse:
        """A part of the import page. The file stays in the browser until it is imported."""
        try:
            reading = _read_upload(request)
        except AppError as error:
            reading = Reading([], problems=[error.reason])
        questions = set(map(as_text, suite.cases.values_list("input", flat=True)))
        context = {
            "reading": reading,
            "roles": Role.choices,
            "cases": [Case(**services.columns_of(case)) for case in reading.cases[:PREVIEWED]],
            "present": suite.cases.count(),
            "repeated": sum(
                case.input in questions for case in reading.cases if isinstance(case.input, str)
            ),
        }
        return render(request, "evals/suites/preview.html", context)


def _read_upload(request: HttpRequest) -> Reading:
    if not (file := request.FILES.get("file")):
        raise Invalid("Choose a file.")
    # Quoted, since a browser would change the line breaks in a column's name.
    columns = map(unquote, request.POST.getlist("column"))
    chosen = dict(zip(columns, request.POST.getlist("role"), strict=False))
    return read_cases(file.name or "", file, chosen)


def _counted(count: int) -> str:
    return f"{count:,} case{pluralize(count)}"


def _suggestions(caller: Caller, suite: Suite) -> dict[str, list[str]]:
    """What the agent can reach, by field."""
    nodes = [reachable_from(caller, suite.agent)]
    for node in nodes:
        nodes += node.children
    bindings = [each.binding for node in nodes for each in node.servers if each.server]
    listed = usable_names([binding.server_id for binding in bindings])
    tools = {
        name
        for binding in bindings
        for name in (listed.get(binding.server_id, ()) if binding.tools is None else binding.tools)
    }
    offered = sorted(tools)[:MAX_SUGGESTIONS]
    agents = sorted({node.name for node in nodes[1:] if node.agent})[:MAX_SUGGESTIONS]
    return {"tools": offered, "forbidden_tools": offered, "agents": agents}
