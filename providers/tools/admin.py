from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse

from core.accounts.models import Organization
from core.console import badge, caller_of, row_view
from core.console.forms import RowsField
from core.console.secrets import SecretField, SecretForm, SecretsAdmin
from providers.tools import discovery, services
from providers.tools.models import Server


class ServerForm(SecretForm):
    secret_field = "bearer_token"
    address_fields = ("url",)
    aliases = {"token": "bearer_token"}

    bearer_token = SecretField(
        label="Token", help_text="Sent as a Bearer token. It is stored sealed, and never shown."
    )
    organizations = RowsField(
        Organization.objects.all(),
        help_text="Whose authors may bind it to an agent. With none, any author may.",
    )


@admin.register(Server)
class Servers(SecretsAdmin):
    """Authors are not shown an address, because some hosted servers put a credential in it."""

    save_row = services.save_server
    delete_row = services.delete_server
    set_secret = services.set_server_token
    secret_ref = "token_ref"
    service_fields = ("organizations",)
    audit_kind = "server"
    when_empty = (
        "An MCP server gives agents tools. An admin adds one by its streamable HTTP address, "
        "and you then choose its tools on an agent's page."
    )
    when_deleted = "Its token goes too."

    form = ServerForm
    change_form_template = "providers/server.html"
    row_views = ("tools",)
    list_filter = ["enabled"]
    search_fields = ["name"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).prefetch_related("organizations")

    def get_list_display(self, request: HttpRequest) -> list[str]:
        if not caller_of(request).is_admin:
            return ["name", "status", "added"]
        return ["name", "url", "token_status", "open_to", "status"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        if not caller_of(request).is_admin:
            return ["name", "status", "added"]
        switches = ["emits_citations", "enabled"]
        removable = ["remove_secret"] if obj and obj.has_secret else []
        return ["name", "url", "bearer_token", *removable, "organizations", *switches]

    @row_view("GET")
    def tools(self, request: HttpRequest, server: Server) -> HttpResponse:
        tools = discovery.offered_tools(caller_of(request), server)
        return self.page(request, "providers/tools.html", server, tools=tools)

    @admin.display(description="token")
    def token_status(self, server: Any) -> str:
        return badge("configured", "good") if server.has_secret else badge("no token")

    @admin.display
    def open_to(self, server: Server) -> str:
        return ", ".join(map(str, server.organizations.all())) or "Every author"

    @admin.display(ordering="enabled")
    def status(self, server: Server) -> str:
        return badge("on", "good") if server.enabled else badge("switched off", "warn")
