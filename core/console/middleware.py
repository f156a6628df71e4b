from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

View = Callable[[HttpRequest], HttpResponse]


def in_own_time_zone(respond: View) -> View:
    """Pages show times in their reader's zone. The API stays in UTC, whoever calls it."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path.startswith(("/admin/", "/account/")):
            with timezone.override(getattr(request.user, "timezone", "") or None):
                return respond(request)
        return respond(request)

    return middleware
