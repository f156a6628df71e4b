"""The console's pages on what a server offers, and the one that imports servers."""

import json
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.urls import URLPattern, path
from django.utils.decorators import method_decorator
from django.views.decorators.debug import sensitive_post_parameters

from core.console import caller_of, row_view
from core.console.pairs import HOW_TO_WRITE, PairsField
from core.console.secrets import SecretsAdmin
from core.errors import AppError
from providers.messages import Json
from providers.tools import discovery, listing, services
from providers.tools.arguments import arguments_of, blank_of
from providers.tools.importing import import_servers
from providers.tools.models import Server


class TrialForm(forms.Form):
    arguments = PairsField(help_text=HOW_TO_WRITE)


class RulesForm(forms.Form):
    approve = forms.BooleanField(required=False)
    read_only = forms.NullBooleanField(
        label="Does it only read?",
        help_text="An evaluation runs only the tools that do.",
        widget=forms.Select(choices=[(None, "As the server says"), (True, "Yes"), (False, "No")]),
    )


class ToolPages(SecretsAdmin):
    row_views = ("sync", "tools", "tool", "review")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.import_view)
        return [path("import/", view, name="tools_server_import"), *super().get_urls()]

    def context_of(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        last = listing.listing_of(row)
        return {
            "listing": last,
            "tools": discovery.shown_tools(row, last),
            "changes": listing.changes_in(last, row),
        }

    @row_view("POST")
    def sync(self, request: HttpRequest, server: Server) -> HttpResponse:
        discovery.offered_tools(caller_of(request), server)
        return redirect(self.url_of(server, "tools"))

    @row_view("GET")
    def tools(self, request: HttpRequest, server: Server) -> HttpResponse:
        context = self.context_of(request, server)
        unlisted = {*server.approve, *server.read_only} - {tool.name for tool in context["tools"]}
        return self.page(
            request, "providers/tools.html", server, unlisted=sorted(unlisted), **context
        )

    @row_view("GET", "POST")
    def tool(self, request: HttpRequest, server: Server) -> HttpResponse:
        caller, name = caller_of(request), request.GET.get("name")
        tools = discovery.shown_tools(server, listing.listing_of(server))
        if not (tool := next((each for each in tools if each.name == name), None)):
            raise Http404
        if "rules" in request.POST and (given := RulesForm(request.POST)).is_valid():
            services.set_tool_rules(caller, server, tool.name, **given.cleaned_data)
            messages.success(request, "Saved. It governs the next run.")
            return redirect(request.get_full_path())
        rules = {"approve": tool.needs_approval, "read_only": server.read_only.get(tool.name)}
        context: dict[str, Any] = {
            "tool": tool,
            "schema": _indented(tool.input_schema),
            "arguments": arguments_of(tool.input_schema),
            "rules": RulesForm(initial=rules),
            "form": TrialForm(initial={"arguments": blank_of(tool.input_schema)}),
        }
        if "arguments" in request.POST:
            caller.require_admin("try a tool")
            form = context["form"] = TrialForm(request.POST)
            if form.is_valid():
                arguments = json.dumps(form.cleaned_data["arguments"])
                try:
                    context["trial"] = discovery.try_tool(caller, server, tool.name, arguments)
                except AppError as error:
                    context["problem"] = error.reason
        return self.page(request, "providers/tool.html", server, **context)

    @row_view("GET", "POST")
    def review(self, request: HttpRequest, server: Server) -> HttpResponse:
        caller = caller_of(request)
        caller.require_admin("review a server's tools")
        if request.method == "POST":
            names = request.POST.getlist("tool") or None
            discovery.accept_changes(caller, server, request.POST.get("digest", ""), names)
            messages.success(request, "Accepted. It governs the next run.")
            return redirect(self.url_of(server, "review" if names else "change"))
        context = self.context_of(request, server)
        return self.page(request, "providers/review.html", server, **context)

    @method_decorator(sensitive_post_parameters())
    def import_view(self, request: HttpRequest) -> HttpResponse:
        caller, context = caller_of(request), {"title": "Import servers"}
        if not caller.is_admin:
            raise PermissionDenied
        if request.method == "POST":
            try:
                imported = import_servers(caller, request.POST.get("json", ""))
            except AppError as error:
                context["problem"] = error.message.replace("The body", "This")
            else:
                names = ", ".join(map(str, imported.servers))
                messages.success(request, f"Added the server{pluralize(imported.servers)} {names}.")
                for warning in imported.warnings:
                    messages.warning(request, warning)
                return redirect(self.url_of())
        return self.page(request, "providers/import_servers.html", None, **context)


def _indented(value: Json) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)
