"""The list of workflow runs, a run's live page, and the page of a step's items."""

from collections import Counter
from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string

from agents.runs.admin import figures
from agents.runs.admin.runs import TONES
from agents.runs.models import Run
from agents.workflows.admin.shown_steps import Value, duration_of, show_steps
from agents.workflows.document.drawing import nodes_of
from agents.workflows.engine.control import cancel_run, retry_run
from agents.workflows.engine.reading import note_reading
from agents.workflows.models import Attempt, Workflow, WorkflowRun
from agents.workflows.models.run import Status
from core.console import ReadOnlyAdmin, badge, caller_of, moment, row_view
from core.console.filters import TypedFilter
from core.console.sections import row_section
from core.errors import NotFound
from core.text import storable
from providers.calls import Usage

ITEMS_ON_A_PAGE = 50


class WorkflowFilter(TypedFilter):
    title = parameter_name = "workflow"

    def narrow(self, rows: Any, typed: str) -> Any:
        return rows.filter(workflow__name=typed)


@admin.register(WorkflowRun)
class WorkflowRunAdmin(ReadOnlyAdmin):
    """The list has none of a run's values, because reading those is audited."""

    when_empty = "Open a workflow and run it. Each run is listed here, however it was started."
    found_by = ("id",)
    found_as = "{workflow__name}, run {id!s:.8}"
    row_views = ("cancel", "retry", "items")

    list_display = ["title", "outcome", "user", "started_by", "started", "time", "cost"]
    list_filter = ["status", WorkflowFilter]
    search_fields = ["workflow__name", "user__username", "started_by"]
    search_help_text = "Workflow, person or what started it"

    def get_queryset(self, request: HttpRequest) -> Any:
        runs = super().get_queryset(request).select_related("workflow", "version__workflow", "user")
        return runs.defer("input_json", "result_json", "version__source")

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        ids = [run.id for run in changelist.result_list]
        usage = Attempt.objects.filter(run_id__in=ids).usage_by("run_id")
        for run in changelist.result_list:
            run.spent = usage.get(run.id, Usage())
        return changelist

    @admin.display(description="workflow")
    def title(self, run: WorkflowRun) -> str:
        return str(run.version)

    @admin.display(description="status")
    def outcome(self, run: WorkflowRun) -> str:
        return badge(run.status, TONES.get(run.status, "plain"))

    @admin.display(ordering="started_at")
    def started(self, run: WorkflowRun) -> str:
        return moment(run.started_at)

    def time(self, run: WorkflowRun) -> str:
        return duration_of(run)

    def cost(self, run: Any) -> str:
        return figures.cost(run.spent.cost_usd)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any) -> HttpResponse:
        caller, run = caller_of(request), self.get_object(request, object_id)
        note_reading(caller, run)
        is_editor = Workflow.objects.editable_by(caller).filter(id=run.workflow_id).exists()
        nodes = nodes_of(run.version.graph)
        if not is_editor:  # a label quotes the document
            nodes = [node | {"label": ""} for node in nodes]
        labels = {
            node["id"]: " · ".join(filter(None, [node["kind"], node["label"]])) for node in nodes
        }
        spent = Attempt.objects.filter(run_id=run.id).usage_by_step()
        steps = show_steps(caller, list(run.steps.select_related("artifact")), labels, spent)
        usage = sum(spent.values(), Usage())
        above = WorkflowRun.objects.visible_to(caller).filter(id=run.parent and run.parent.run_id)
        return self.page(
            request,
            "workflows/runs/run.html",
            run,
            run=run,
            is_editor=is_editor,
            above=above.first(),
            steps=steps,
            counts=dict(Counter(step.row.status for step in steps)),
            duration=duration_of(run),
            usage=usage,
            cost=figures.cost(usage.cost_usd),
            input=Value.of(run.input),
            output=Value.result_of(run, steps) if run.status == Status.SUCCEEDED else None,
            graph={
                "nodes": nodes,
                "statuses": {step.row.name: step.row.status for step in steps},
                "notes": {step.row.name: step.progress for step in steps if step.progress},
            },
        )

    @row_view("GET")
    def items(self, request: HttpRequest, run: WorkflowRun) -> HttpResponse:
        caller = caller_of(request)
        name, status = (storable(request.GET.get(key, "")) for key in ("step", "status"))
        if (whole := run.steps.filter(name=name).first()) is None:
            raise NotFound(f"This run has no step “{name}”.")
        note_reading(caller, run)
        listed = whole.items.filter(Q(status=status) if status else Q()).select_related("artifact")
        page = Paginator(listed, ITEMS_ON_A_PAGE).get_page(request.GET.get("page"))
        return self.page(
            request,
            "workflows/runs/items.html",
            run,
            run=run,
            whole=whole,
            status=status,
            counts=whole.items.order_by("status").values_list("status").annotate(Count("id")),
            items=show_steps(caller, list(page), {}, {}),
            items_page=page,
        )

    @row_view("POST")
    def cancel(self, request: HttpRequest, run: WorkflowRun) -> HttpResponse:
        cancel_run(caller_of(request), run)
        return redirect(self.url_of(run))

    @row_view("POST")
    def retry(self, request: HttpRequest, run: WorkflowRun) -> HttpResponse:
        retry_run(caller_of(request), run)
        return redirect(self.url_of(run))


@row_section(Run)
def step_that_asked(request: HttpRequest, run: Run) -> str:
    if not run.conversation.is_unattended:
        return ""
    attempts = Attempt.objects.visible_to(caller_of(request)).exclude(step_run=None)
    attempt = attempts.filter(started__contains={"agent_run": str(run.id)}).first()
    return render_to_string("workflows/runs/asked_by.html", {"attempt": attempt}) if attempt else ""
