"""The list of workflows, and each one's editor and history."""

from inspect import isclass
from typing import Any

from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.text import Truncator

from agents.history.columns import side_by_side
from agents.history.words import compare_words
from agents.workflows.admin.forms import (
    EditorForm,
    OwnerForm,
    StartForm,
    blank_input,
    first_document,
)
from agents.workflows.admin.parts import edit_part
from agents.workflows.document.graph import COMMON_KEYS
from agents.workflows.document.stored import source_of, tag_of
from agents.workflows.engine.starting import start_run
from agents.workflows.kinds import Keys, step_kinds
from agents.workflows.models import Workflow, WorkflowVersion
from agents.workflows.services import delete_workflow, give_workflow, save_workflow
from core.console import RowsAdmin, caller_of, moment, row_view
from core.console.forms import show_refusal
from core.errors import AppError, Invalid
from core.writes import because
from core.written import Written

VERSIONS_PER_PAGE = 20


@admin.register(Workflow)
class WorkflowAdmin(RowsAdmin):
    authors_write = True
    delete_row = delete_workflow
    when_empty = (
        "A workflow joins agents, tools, requests and people's approvals into steps that pass "
        "their results on. Add one, and see its graph as you build it."
    )
    found_by = ("name",)
    when_deleted = "Its versions, runs, schedules and webhooks go with it."
    row_views = ("versions", "run", "owner")

    list_display = ["name", "about", "newest", "organization", "changed"]
    list_select_related = ["organization"]
    search_fields = ["name", "description"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).editable_by(caller_of(request)).with_version()

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(edit_part)
        return [path("part/", view, name="workflows_workflow_part"), *super().get_urls()]

    @admin.display(description="description")
    def about(self, workflow: Workflow) -> str:
        return Truncator(workflow.description).chars(100)

    @admin.display(description="version")
    def newest(self, workflow: Any) -> int:
        return int(workflow.version)

    @admin.display(description="changed", ordering="updated_at")
    def changed(self, workflow: Any) -> str:
        return moment(workflow.updated_at)

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **options: Any
    ) -> HttpResponse:
        workflow = None if object_id is None else self.get_object(request, object_id)
        if request.method == "POST":
            return self._save(request, workflow)
        if workflow and (restored := _version_asked(request, workflow)):
            opened = {"source": restored.source, "reason": f"Back to version {restored.number}"}
            editor = EditorForm(initial=opened | {"tag": tag_of(workflow)})
            return self._page(request, workflow, editor=editor, restored=restored)
        return self._page(request, workflow)

    @row_view("GET")
    def versions(self, request: HttpRequest, workflow: Workflow) -> HttpResponse:
        shown = _version_asked(request, workflow) or workflow.latest
        earlier = workflow.versions.filter(number__lt=shown.number).first()
        listed = workflow.versions.select_related("author").defer("definition_json", "source")
        context = {
            "page": Paginator(listed, VERSIONS_PER_PAGE).get_page(request.GET.get("page")),
            "shown": shown,
            "earlier": earlier,
            "rows": earlier and side_by_side(compare_words(earlier.source, shown.source)),
        }
        return self.page(request, "workflows/editor/versions.html", workflow, **context)

    @row_view("POST")
    def run(self, request: HttpRequest, workflow: Workflow) -> HttpResponse:
        starter = StartForm(request.POST)
        if starter.is_valid():
            input, key = starter.cleaned_data["input"], starter.idempotency_key
            try:
                run = start_run(
                    caller_of(request), workflow, input, started_by="console", idempotency_key=key
                )
            except AppError as error:
                show_refusal(starter, error)
            else:
                return redirect("admin:workflows_workflowrun_change", run.id)
        return self._page(request, workflow, starter=starter)

    @row_view("POST")
    def owner(self, request: HttpRequest, workflow: Workflow) -> HttpResponse:
        caller_of(request).require_admin("choose another owner")
        if not (giver := OwnerForm(request.POST)).is_valid():
            raise Invalid("Choose a person who has an account here.")
        give_workflow(caller_of(request), workflow, giver.cleaned_data["owner"])
        messages.success(request, f"{workflow} now belongs to {workflow.owner}.")
        return redirect(self.url_of(workflow))

    def _save(self, request: HttpRequest, workflow: Workflow | None) -> HttpResponse:
        editor = EditorForm(posted := request.POST.copy())
        if not editor.is_valid():
            return self._page(request, workflow, editor=editor)
        caller, name = caller_of(request), workflow.name if workflow else ""
        written = Written(editor.cleaned_data["source"].encode(), is_json=False)
        try:
            with because(editor.cleaned_data["reason"]):
                tag = editor.cleaned_data["tag"]
                saved, _ = save_workflow(caller, name, written, expected=[tag])
        except AppError as error:
            editor.add_error(None, error.message)
            is_overtaken = error.code == "edit_conflict"
            if workflow and is_overtaken:
                posted["tag"] = tag_of(workflow)  # they have been told, so may now overwrite it
            return self._page(request, workflow, editor=editor, is_overtaken=is_overtaken)
        messages.success(request, f"{saved} is saved, as version {saved.latest.number}.")
        may_open = self.get_queryset(request).filter(pk=saved.pk).exists()
        return redirect(self.url_of(saved if may_open else None))

    def _page(self, request: HttpRequest, workflow: Workflow | None, **given: Any) -> HttpResponse:
        context: dict[str, Any] = {
            "common_keys": COMMON_KEYS,
            "kinds": [(name, _keys_of(kind.keys)) for name, kind in step_kinds().items()],
        }
        if workflow:
            is_admin = caller_of(request).is_admin
            context |= {
                "editor": EditorForm(
                    initial={"source": source_of(workflow), "tag": tag_of(workflow)}
                ),
                "starter": StartForm(initial={"input": blank_input(workflow.latest.graph)}),
                "giver": is_admin and OwnerForm(initial={"owner": workflow.owner_id}),
                "save_url": self.url_of(workflow),
            }
        else:
            editor = EditorForm(initial={"source": first_document(caller_of(request))})
            context |= {"editor": editor, "title": "New workflow", "save_url": request.path}
        return self.page(request, "workflows/editor/workflow.html", workflow, **context | given)


def _keys_of(shape: type[Keys]) -> list[str]:
    return [
        f"{name}: {{{', '.join(_keys_of(inner))}}}"
        if isclass(inner := field.annotation) and issubclass(inner, Keys)
        else name
        for name, field in shape.model_fields.items()
    ]


def _version_asked(request: HttpRequest, workflow: Workflow) -> WorkflowVersion | None:
    if not (number := request.GET.get("version")):
        return None
    if number.isdecimal() and (version := workflow.versions.filter(number=number[:20]).first()):
        return version
    raise Http404
