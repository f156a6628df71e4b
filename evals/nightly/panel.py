from django.http import HttpRequest

from core.console.sections import row_section
from core.jobs.schedules.panels import schedules_panel
from evals.models import Suite

PURPOSE = (
    "On a schedule, this suite tries the revision that callers get. "
    "You are sent a notice when a case stops passing, or when it cannot run."
)


@row_section(Suite)
def schedules_of(request: HttpRequest, suite: Suite) -> str:
    return schedules_panel(request, "suite", suite, PURPOSE)
