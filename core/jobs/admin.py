from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme

from core.console import badge, caller_of, row_view
from core.console.cells import Tone
from core.console.filters import ValuesFilter
from core.console.logs import LogAdmin
from core.jobs import services
from core.jobs.kinds import KINDS
from core.jobs.models import Job

TONES: dict[str, Tone] = {"running": "accent", "succeeded": "good", "failed": "bad"}


class KindFilter(ValuesFilter):
    title = parameter_name = "kind"

    def values(self) -> list[str]:
        return list(KINDS)


class QueueFilter(ValuesFilter):
    title = parameter_name = "queue"

    def values(self) -> list[str]:
        return [kind.queue for kind in KINDS.values()]


@admin.register(Job)
class Jobs(LogAdmin):
    when_empty = "Add a file to Documents, and watch it being indexed here."

    list_display = ["about", "kind_of_work", "state", "progress", "added", "button"]
    list_filter = ["status", KindFilter, QueueFilter]
    search_fields = ["subject"]
    row_views = ("retry", "cancel")

    class Media:
        css = {"all": ["jobs/jobs.css"]}
        js = [forms.Script("jobs/live.js", type="module")]

    def change_view(self, request: HttpRequest, object_id: str, **options: Any) -> HttpResponse:
        job = self.get_object(request, object_id)
        shown = {"state": self.state(job), "progress": self.progress(job), "media": self.media}
        return self.page(request, "jobs/job.html", job, job=job, **shown)

    @row_view("POST")
    def retry(self, request: HttpRequest, job: Job) -> HttpResponse:
        services.retry_job(caller_of(request), job)
        return self._back(request, job)

    @row_view("POST")
    def cancel(self, request: HttpRequest, job: Job) -> HttpResponse:
        services.cancel_job(caller_of(request), job)
        return self._back(request, job)

    def _back(self, request: HttpRequest, job: Job) -> HttpResponse:
        """To the page that had the button, with its filters."""
        page = request.headers.get("Referer", "")
        is_ours = url_has_allowed_host_and_scheme(page, request.get_host())
        return redirect(page if is_ours else self.url_of(job))

    @admin.display(description="job", ordering="subject")
    def about(self, job: Job) -> str:
        return str(job)

    @admin.display(description="kind", ordering="kind")
    def kind_of_work(self, job: Job) -> str:
        return job.kind.replace("_", " ").capitalize()

    @admin.display(description="status", ordering="status")
    def state(self, job: Job) -> str:
        return badge(job.status, TONES.get(job.status, "plain"))

    def progress(self, job: Job) -> str:
        is_delayed = job.not_before > timezone.now()
        return render_to_string("jobs/progress.html", {"job": job, "is_delayed": is_delayed})

    @admin.display(description="")
    def button(self, job: Job) -> str:
        return render_to_string("jobs/button.html", {"job": job})
