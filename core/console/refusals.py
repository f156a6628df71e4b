"""Pages for the failures that no view answers itself."""

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from django.views import defaults

from core.api.errors import as_app_error
from core.errors import StorageUnavailable


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Names the limit, if one was passed. Any other cause may not be fit to show."""
    if not isinstance(exception, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent):
        return defaults.bad_request(request, exception)
    error = as_app_error(exception)
    return render(request, "400.html", {"limit": error.message}, status=error.status)


class ExplainStorageOutage(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, StorageUnavailable):
            return None
        error = as_app_error(exception)
        return render(request, "503.html", {"reason": error.message}, status=error.status)
