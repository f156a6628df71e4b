"""Django's own admin views that the console does not use. Listed ahead of them, these close them.

They know nothing of `visible_to`: `r/` would say of any row whether it exists.
"""

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path


def _not_here(request: HttpRequest, **parts: str) -> HttpResponse:
    raise Http404


UNUSED = ["r/<path:kind>/<path:id>/", "autocomplete/", "logout/", "password_change/done/"]

urlpatterns = [path(route, _not_here) for route in UNUSED]
