from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from core.console import badge, caller_of, row_view
from core.console.cells import Tone
from core.console.secrets import SecretField, SecretForm, SecretsAdmin
from core.tracing import services
from core.tracing.destinations import environment_url
from core.tracing.models import Backend

TONES: dict[str, Tone] = {"working": "good", "failing": "bad"}


class BackendForm(SecretForm):
    secret_field = "api_key"
    address_fields = ("kind", "url")

    api_key = SecretField(label="Key", help_text="It is stored sealed, and never shown again.")

    def clean(self) -> Any:
        cleaned = super().clean() or self.cleaned_data
        if cleaned.get("kind") != "otlp":  # its switch is hidden then
            cleaned["send_logs"] = False
        if cleaned.get("kind") != "langfuse":
            cleaned["share_datasets"] = False
        return cleaned


@admin.register(Backend)
class Backends(SecretsAdmin):
    save_row = services.save_backend
    delete_row = services.delete_backend
    set_secret = services.set_backend_key
    secret_ref = "key_ref"
    admins_only = True
    audit_kind = "trace_backend"
    when_empty = (
        "A trace backend is sent every run as a tree of spans: Langfuse, Phoenix, LangSmith, "
        "Braintrust, Arize, or anything that takes OTLP. What was said is left out unless you ask."
    )
    when_deleted = "Its key goes too. The traces that it already has stay there."

    form = BackendForm
    change_form_template = "tracing/backend.html"
    conditional_fields = {
        "public_key": "kind == 'langfuse'",
        "share_datasets": "kind == 'langfuse'",
        "space_id": "kind == 'arize'",
        "key_header": "kind == 'otlp'",
        "send_logs": "kind == 'otlp'",
        "project": "['phoenix', 'langsmith', 'braintrust', 'arize'].includes(kind)",
    }
    row_views = ("test",)
    list_display = ["name", "kind", "address", "sends", "standing"]
    search_fields = ["name"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        removable = ["remove_secret"] if obj and obj.has_secret else []
        return [
            *("name", "kind", "url", "public_key", "space_id", "api_key", *removable),
            *("key_header", "project", "enabled", "send_content", "send_logs", "share_datasets"),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if environment_url() and self.has_view_permission(request):
            messages.info(request, "Traces also go where this server's OTEL_* variables say.")
        return super().changelist_view(request, extra_context)

    def context_of(self, request: HttpRequest, backend: Backend) -> dict[str, Any]:
        return {"standing": self.standing(backend)}

    @row_view("POST")
    def test(self, request: HttpRequest, backend: Backend) -> HttpResponse:
        verdict = services.try_backend(caller_of(request), backend)
        (messages.success if verdict.ok else messages.error)(request, verdict.message)
        return redirect(self.url_of(backend))

    def sends(self, backend: Backend) -> str:
        sent = {"traces": True, "content": backend.send_content, "logs": backend.send_logs}
        return ", ".join(name for name, is_sent in sent.items() if is_sent)

    @admin.display(description="status")
    def standing(self, backend: Any) -> str:
        if backend.enabled and backend.needs_key and not backend.has_secret:
            return badge("needs a key", "warn")
        return badge(backend.status, TONES.get(backend.status, "plain"))
