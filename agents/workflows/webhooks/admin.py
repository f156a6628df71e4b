from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from agents.workflows.models.webhook import Webhook
from agents.workflows.models.workflow import Workflow
from agents.workflows.webhooks import services
from core.console import RowsAdmin, badge, caller_of, row_view
from core.console.sections import row_section


@admin.register(Webhook)
class Webhooks(RowsAdmin):
    authors_write = True
    save_row = services.save_webhook
    delete_row = services.delete_webhook
    audit_kind = "webhook"
    when_empty = (
        "A webhook lets another system start one workflow as you, with a secret of its own. "
        "Save the workflow first, then add one."
    )
    when_deleted = "Whatever posts to it is refused from then on. Its runs stay."
    row_views = ("replace_secret",)

    change_form_template = "workflows/webhooks/webhook.html"
    fields = ["name", "workflow", "enabled"]
    list_display = ["name", "workflow", "runs_as", "status", "added"]
    list_select_related = ["workflow", "owner"]
    search_fields = ["name", "workflow__name"]

    def context_of(self, request: HttpRequest, row: Webhook) -> dict[str, Any]:
        return {"address": request.build_absolute_uri(row.path)}

    def response_add(self, request: HttpRequest, obj: Any) -> HttpResponse:
        """No redirect, because the secret would have to be stored in the clear to survive one."""
        context = {"secret": obj.new_secret, "reload_to": self.url_of(obj)}
        context |= self.context_of(request, obj)
        return self.page(request, "workflows/webhooks/new_secret.html", obj, **context)

    @row_view("POST")
    def replace_secret(self, request: HttpRequest, webhook: Webhook) -> HttpResponse:
        services.replace_secret(caller_of(request), webhook)
        return self.response_add(request, webhook)

    @admin.display(description="runs as", ordering="owner__username")
    def runs_as(self, webhook: Webhook) -> str:
        return webhook.owner.username

    @admin.display(ordering="enabled")
    def status(self, webhook: Webhook) -> str:
        return badge("on", "good") if webhook.enabled else badge("off")


@row_section(Workflow)
def webhooks_of(request: HttpRequest, workflow: Workflow) -> str:
    webhooks = Webhook.objects.filter(workflow=workflow)
    shown = list(webhooks.visible_to(caller_of(request)).select_related("owner"))
    context = {"workflow": workflow, "webhooks": shown, "hidden": webhooks.count() - len(shown)}
    return render_to_string("workflows/webhooks/panel.html", context)
