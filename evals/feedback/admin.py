"""The queue of feedback, and what a run's page offers for it."""

from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import smart_split
from django.views.decorators.http import require_POST

from agents.models import Agent
from agents.runs.admin.runs import AgentFilter
from agents.runs.feedback.services import mark_feedback
from agents.runs.models import UNFINISHED, Feedback, Rating, Run
from core.accounts.models import User
from core.console import badge, caller_of, moment, row_view
from core.console.logs import LogAdmin
from core.console.sections import row_section
from core.errors import AppError
from evals.feedback.cases import make_case
from evals.models import Case
from providers.tools.tool import Mode


class RunAgentFilter(AgentFilter):
    def narrow(self, rows: Any, typed: str) -> Any:
        return rows.on_agent(typed)


class HandledFilter(admin.SimpleListFilter):
    title = "state"
    parameter_name = "handled"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Handled"), ("any", "All")]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset if self.value() == "any" else queryset.filter(handled=self.value() == "yes")

    def choices(self, changelist: Any) -> Any:
        unfiltered, *others = super().choices(changelist)
        return [{**unfiltered, "display": "To handle"}, *others]


@admin.register(Feedback)
class FeedbackAdmin(LogAdmin):
    """Like the list of runs, it has none of a run's words, because reading those is audited."""

    empty_title = "Nothing to handle"
    when_empty = "Ask people to rate answers in the chat, and their thumbs up and down arrive here."
    counted_as = ("rating", "ratings")
    row_views = ("mark",)
    actions = ["mark_handled"]

    list_display = ["thumb", "said", "answered_by", "user", "when", "next_steps"]
    list_display_links = ["thumb", "said"]
    list_filter = [HandledFilter, "rating", RunAgentFilter]
    list_select_related = ["run", "user"]
    search_fields = ["comment", "user__username"]
    search_help_text = "Comment or person"

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).defer("run__text", "run__context_json")

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        """Without a join to people, so that the words are tested before the reader's rights."""
        for typed in smart_split(search_term):
            word = typed.strip("\"'")
            people = User.objects.filter(username__icontains=word).values("id")
            queryset = queryset.filter(Q(comment__icontains=word) | Q(user__in=people))
        return queryset, False

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(_make_case))
        return [path("case/<uuid:run_id>/", view, name="runs_feedback_case"), *super().get_urls()]

    @admin.display(description="rating", ordering="rating")
    def thumb(self, feedback: Feedback) -> str:
        tone: Any = "good" if feedback.rating == Rating.UP else "bad"
        return badge(feedback.get_rating_display(), tone)

    @admin.display(description="comment")
    def said(self, feedback: Feedback) -> str:
        if not feedback.comment:
            return format_html('<span class="ac-hint">{}</span>', "No comment")
        return format_html('<span class="ac-prose" dir="auto">{}</span>', feedback.comment)

    @admin.display(description="agent")
    def answered_by(self, feedback: Feedback) -> str:
        return f"{feedback.run.agent_name}@{feedback.run.revision}"

    @admin.display(ordering="given_at")
    def when(self, feedback: Feedback) -> str:
        return moment(feedback.given_at)

    @admin.display(description="next")
    def next_steps(self, feedback: Feedback) -> str:
        return render_to_string("evals/feedback/buttons.html", {"feedback": feedback})

    def change_view(self, request: HttpRequest, object_id: str, *args: Any) -> HttpResponse:
        return redirect("admin:runs_run_change", self.get_object(request, object_id).run_id)

    @row_view("POST")
    def mark(self, request: HttpRequest, feedback: Feedback) -> HttpResponse:
        mark_feedback(caller_of(request), feedback, handled=request.POST.get("handled") == "yes")
        back = request.headers.get("Referer", "")
        is_ours = url_has_allowed_host_and_scheme(back, request.get_host())
        return redirect(back if is_ours else self.url_of())

    @admin.action(description="Mark as handled")
    def mark_handled(self, request: HttpRequest, queryset: Any) -> None:
        for feedback in queryset:
            mark_feedback(caller_of(request), feedback, handled=True)


def _make_case(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = get_object_or_404(Run.objects.visible_to(caller_of(request)), id=run_id)
    try:
        case, is_new = make_case(caller_of(request), run)
    except AppError as error:
        messages.error(request, error.message)
        return redirect("admin:runs_run_change", run.id)
    if is_new:
        advice = "Say what a good answer holds, and check that the route was the right one."
        messages.success(request, f"It is now a case in {case.suite}. {advice}")
    return redirect("admin:evals_suite_case", case.suite_id, case.id)


@row_section(Run)
def feedback_on(request: HttpRequest, run: Run) -> str:
    caller = caller_of(request)
    is_editor = Agent.objects.editable_by(caller).filter(runs=run).exists()
    if not is_editor or run.mode != Mode.LIVE or run.status in UNFINISHED:
        return ""
    context = {
        "run": run,
        "given": run.feedback.select_related("user"),
        "case": Case.objects.visible_to(caller).filter(source_run=run).first(),
    }
    return render_to_string("evals/feedback/panel.html", context, request)


def count_complaints(request: HttpRequest) -> int:
    queue = Feedback.objects.visible_to(caller_of(request))
    return queue.filter(rating=Rating.DOWN, handled=False).count()
