"""The page for a request that Django refuses before any view has read it."""

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views import defaults

from core.api.errors import as_app_error


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Names the limit, if one was passed. Any other cause may not be fit to show."""
    if not isinstance(exception, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent):
        return defaults.bad_request(request, exception)
    error = as_app_error(exception)
    return render(request, "400.html", {"limit": error.message}, status=error.status)
