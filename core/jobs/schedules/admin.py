from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import URLPattern, path
from django.utils import timezone

from core.console import RowsAdmin, badge, caller_of, moment, row_view
from core.errors import Invalid
from core.jobs.schedules import services
from core.jobs.schedules.cron import Timetable
from core.jobs.schedules.forms import ScheduleForm, TimingForm
from core.jobs.schedules.models import TIMES_SHOWN, Schedule

FIRINGS_SHOWN = 20


@admin.register(Schedule)
class Schedules(RowsAdmin):
    authors_write = True
    save_row = services.save_schedule
    delete_row = services.delete_schedule
    audit_kind = "schedule"
    when_empty = (
        "A schedule starts a workflow, an agent or a suite by the clock, and tells you when that "
        "fails."
    )
    when_deleted = "Its history goes with it. What it started stays."
    row_views = ("run",)
    view_on_site = False

    form = ScheduleForm
    change_form_template = "schedules/schedule.html"
    conditional_fields = {
        "weekday": "rhythm == 'weekly'",
        "at": "rhythm != 'hourly' && rhythm != 'cron'",
        "cron": "rhythm == 'cron'",
    }
    list_display = ["name", "runs", "when", "next_time", "last_run", "runs_as"]
    list_filter = ["enabled"]
    search_fields = ["name"]
    found_by = ("name",)

    class Media:
        js = [forms.Script("schedules/preview.js", type="module")]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).with_standing()

    def get_fields(self, request: HttpRequest, obj: Schedule | None = None) -> list[str]:
        owner = ["owner"] if obj and caller_of(request).is_admin else []
        timing = TimingForm.base_fields
        return ["name", "subject", *timing, "input", "enabled", "organization", *owner]

    def context_of(self, request: HttpRequest, row: Schedule) -> dict[str, Any]:
        history = Paginator(row.firings.select_related("ran_as"), FIRINGS_SHOWN)
        return {"firings": history.get_page(request.GET.get("page"))}

    def get_urls(self) -> list[URLPattern]:
        preview = self.admin_site.admin_view(self.preview)
        return [path("preview/", preview, name="schedules_schedule_preview"), *super().get_urls()]

    def preview(self, request: HttpRequest) -> HttpResponse:
        """What the form's timing comes to, as it is typed."""
        form, shown = TimingForm(request.GET), dict[str, Any]()
        if form.is_valid():
            try:
                timetable = Timetable.parse(form.cleaned_data["cron"], form["timezone"].data)
                times = timetable.times_after(timezone.now(), TIMES_SHOWN)
                shown = {"timetable": timetable, "times": times}
            except Invalid as error:
                shown = {"problem": error.reason}
        return render(request, "schedules/preview.html", shown)

    @row_view("POST")
    def run(self, request: HttpRequest, schedule: Schedule) -> HttpResponse:
        firing = services.run_now(caller_of(request), schedule)
        messages.success(request, f"The schedule {schedule} has started, as you.")
        return redirect(firing.work_page)

    def runs(self, schedule: Schedule) -> str:
        return f"The {schedule.subject_kind} {schedule.subject_name or 'that is gone'}"

    def when(self, schedule: Schedule) -> str:
        return schedule.reading

    @admin.display(description="next", ordering="next_at")
    def next_time(self, schedule: Schedule) -> str | None:
        if not schedule.enabled:
            return badge("off")
        return moment(schedule.next_at) if schedule.next_at else None

    def last_run(self, schedule: Schedule) -> str | None:
        status = schedule.last_status
        return status and render_to_string("schedules/status.html", {"status": status})

    @admin.display(description="runs as", ordering="owner__username")
    def runs_as(self, schedule: Schedule) -> str:
        return schedule.owner.username
