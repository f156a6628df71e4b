"""The privacy page, which everyone has, and an admin's export and erasure of a person."""

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods

from agentconsole.privacy.erasing import require_erasable, start_erasing
from agentconsole.privacy.exporting import export_person
from agentconsole.privacy.readers import editors_who_read, traces_hold_words
from core.accounts.models import User
from core.console.access import caller_of, person_of
from core.errors import AppError
from core.retention.models import Retention
from core.retention.services import set_retention

AGENTS_ON_A_PAGE = 50


class RetentionForm(forms.ModelForm[Retention]):
    class Meta:
        model = Retention
        fields = ["conversation_days", "context_days", "job_days", "failed_job_days"]


@never_cache
@login_required
@require_http_methods(["GET", "POST"])
def privacy(request: HttpRequest) -> HttpResponse:
    caller, form = caller_of(request), RetentionForm(instance=Retention.current())
    if request.method == "POST":
        _require_admin(request)
        form = RetentionForm(request.POST, instance=Retention.current())
        if form.is_valid():
            set_retention(caller, **form.cleaned_data)
            messages.success(request, "Saved. Whatever is older is deleted within the hour.")
            return redirect("privacy")
    editors = Paginator(editors_who_read(caller), AGENTS_ON_A_PAGE)
    context = {
        "title": "Privacy",
        "page": editors.get_page(request.GET.get("page")),
        "traces_hold_words": traces_hold_words(),
        "retention": Retention.current(),
        "workflow_run_days": settings.WORKFLOW_RUN_DAYS,
        "form": form if caller.is_admin else None,
    }
    return render(request, "privacy/privacy.html", context)


@login_required
@require_GET
def export_own(request: HttpRequest) -> HttpResponseBase:
    return export_person(caller_of(request), person_of(request))


@require_GET
def export(request: HttpRequest, person_id: int) -> HttpResponseBase:
    _require_admin(request)
    return export_person(caller_of(request), get_object_or_404(User, id=person_id))


@require_http_methods(["GET", "POST"])
def erase(request: HttpRequest, person_id: int) -> HttpResponse:
    _require_admin(request)
    caller, person = caller_of(request), get_object_or_404(User, id=person_id)
    context = admin.site.each_context(request) | {"title": f"Erase {person}", "person": person}
    try:
        require_erasable(caller, person)
        if request.method == "POST":
            job = start_erasing(caller, person, request.POST.get("confirm", "").strip())
            messages.success(request, f"{person} is deactivated, and this job is erasing them.")
            return redirect("admin:jobs_job_change", job.id)
    except AppError as error:
        context["mistake" if error.field == "confirm" else "obstacle"] = error.reason
    return render(request, "privacy/erase.html", context)


def _require_admin(request: HttpRequest) -> None:
    if not caller_of(request).is_admin:
        raise PermissionDenied


for_staff = admin.site.admin_view

urlpatterns = [
    path("privacy/", privacy, name="privacy"),
    path("privacy/export", export_own, name="export-own-data"),
    path("admin/people/<int:person_id>/export/", for_staff(export), name="export-person"),
    path("admin/people/<int:person_id>/erase/", for_staff(erase), name="erase-person"),
]
