"""Schedules as other pages show them."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse

from core.console import caller_of
from core.jobs.schedules.models import Schedule


def schedules_panel(
    request: HttpRequest, kind: str, subject: Any, purpose: str, *, through_form: str = ""
) -> str:
    """For a subject's `row_section`. `purpose` says what a schedule is good for there.

    Forms do not nest, so a panel that stands inside one posts `through_form`, the id of another.
    """
    caller = caller_of(request)
    schedules = Schedule.objects.filter(subject_kind=kind, subject_id=subject.pk)
    shown = list(schedules.visible_to(caller).with_standing())
    suggested = {"subject": f"{kind}:{subject.pk}"}
    if not Schedule.objects.filter(name=(name := f"{subject.name[:50]}-nightly")).exists():
        suggested["name"] = name
    if (organization_id := getattr(subject, "organization_id", None)) in caller.organization_ids:
        suggested["organization"] = str(organization_id)
    context = {
        "schedules": shown,
        "hidden": schedules.count() - len(shown),
        "purpose": purpose,
        "through_form": through_form,
        "add_url": f"{reverse('admin:schedules_schedule_add')}?{urlencode(suggested)}",
    }
    return render_to_string("schedules/panel.html", context, request)
