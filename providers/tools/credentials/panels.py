"""What this app adds to the console: to a server's page, and to a person's own."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.views.decorators.debug import sensitive_post_parameters

from core.accounts.models import User
from core.console import caller_of
from core.console.forms import show_refusal
from core.console.sections import row_section
from core.errors import AppError
from providers.tools.credentials import services
from providers.tools.credentials.connecting import connections_of, redirect_path
from providers.tools.credentials.forms import AuthenticationForm
from providers.tools.credentials.models import Connection, Grant, OAuthSetup
from providers.tools.credentials.views import site_of
from providers.tools.models import Server


@row_section(User)
def own_connections(request: HttpRequest, person: User) -> str:
    if person.id != request.user.id or not (connections := connections_of(person.caller)):
        return ""
    return render_to_string("credentials/connections.html", {"connections": connections}, request)


@row_section(Server)
def authentication_summary(request: HttpRequest, server: Server) -> str:
    caller = caller_of(request)
    context: dict[str, Any] = {"server": server}
    if caller.is_admin and server.url:
        context["saved"] = services.describe_authentication(caller, server)
    if OAuthSetup.objects.filter(server=server, grant=Grant.AUTHORIZATION_CODE).exists():
        connected = Connection.objects.filter(setup__server=server).exclude(tokens=None)
        context["personal"] = {
            "people": connected.count(),
            "is_connected": connected.filter(user_id=caller.user_id).exists(),
        }
    elif "saved" not in context:
        return ""
    return render_to_string("credentials/summary.html", context, request)


@sensitive_post_parameters()
def authentication_page(request: HttpRequest, server_id: int) -> HttpResponse:
    caller = caller_of(request)
    server = get_object_or_404(Server.objects.visible_to(caller).exclude(url=""), id=server_id)
    if not caller.is_admin:
        raise PermissionDenied
    servers: Any = admin.site.get_model_admin(Server)
    saved = services.describe_authentication(caller, server)
    form = AuthenticationForm(server, saved, request.POST or None)
    if form.is_valid():
        try:
            services.set_authentication(caller, server, form.changes)
        except AppError as error:
            show_refusal(form, error)
        else:
            messages.success(request, "The server's authentication is saved.")
            return redirect(servers.url_of(server))
    context = {"form": form, "saved": saved, "back": servers.url_of(server)}
    context["redirect_uri"] = site_of(request) + redirect_path(server.id)
    return servers.page(request, "credentials/authentication.html", server, **context)
