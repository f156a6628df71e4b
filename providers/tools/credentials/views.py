"""The pages of connecting an account. They open in a tab of their own from chat."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from core.console.access import caller_of
from core.errors import AppError
from providers.tools.credentials import connecting

_signed_in = login_required(redirect_field_name=None)


def site_of(request: HttpRequest) -> str:
    return settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")


@never_cache
@_signed_in
@require_POST
def connect(request: HttpRequest, name: str) -> HttpResponse:
    session_key = request.session.session_key or ""
    try:
        url = connecting.start_connecting(caller_of(request), name, session_key, site_of(request))
    except AppError as error:
        return _failed(request, error)
    # Not a redirect, which the policy of the page that sent the form would block.
    return render(request, "credentials/leaving.html", {"title": f"Connect {name}", "url": url})


@never_cache
@_signed_in
@require_GET
def callback(request: HttpRequest, issuer: str) -> HttpResponse:
    state, session_key = request.GET.get("state", ""), request.session.session_key or ""
    url = request.build_absolute_uri()
    try:
        server = connecting.finish_connecting(caller_of(request), state, session_key, url)
    except AppError as error:
        return _failed(request, error)
    return render(request, "credentials/connected.html", {"title": "Connected", "server": server})


@_signed_in
@require_POST
def disconnect(request: HttpRequest, name: str) -> HttpResponse:
    try:
        connecting.disconnect(caller_of(request), name)
    except AppError as error:
        messages.error(request, error.message)
    else:
        messages.success(request, f"Your account is disconnected from {name}.")
    return redirect("account")


def _failed(request: HttpRequest, error: AppError) -> HttpResponse:
    context = {"title": "Not connected", "cause": error.message}
    return render(request, "credentials/failed.html", context, status=error.status)
