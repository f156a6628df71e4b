from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from unfold.widgets import UnfoldAdminTextareaWidget

from agents.workflows.models.secret import NamedSecret
from agents.workflows.secrets import services
from core.accounts.models import Organization
from core.console import badge, caller_of
from core.console.forms import RowsField
from core.console.secrets import SecretField, SecretForm, SecretsAdmin


class OriginsField(forms.CharField):
    widget = UnfoldAdminTextareaWidget({"rows": 2, "placeholder": "https://api.example.com"})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return super().clean(value).replace(",", " ").split()


class NamedSecretForm(SecretForm):
    secret_field = "value"
    address_fields = ()  # the service asks for the value again, and so never clears it

    value = SecretField(help_text="It is stored sealed, and never shown again.")
    origins = OriginsField(
        help_text="One on each line. It is sent nowhere else. To add one, paste the value again."
    )
    organizations = RowsField(
        Organization.objects.all(),
        help_text="Whose authors may name it in a step. With none, any author may.",
    )


@admin.register(NamedSecret)
class Secrets(SecretsAdmin):
    delete_row = services.delete_secret
    secret_ref = "value_ref"
    admins_only = True
    audit_kind = "secret"
    when_empty = (
        "A secret is a key for another service. A workflow's HTTP step names it, and it is sent "
        "only to the origins that you choose here."
    )
    when_deleted = "Steps that name it will fail."

    form = NamedSecretForm
    list_display = ["name", "sent_to", "open_to", "status", "added"]
    search_fields = ["name"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["name", "value", "origins", "header", "organizations"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).prefetch_related("organizations")

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        chosen = form.cleaned_data["organizations"]
        services.save_secret(caller_of(request), obj, value=form.secret, organizations=chosen)

    def sent_to(self, secret: NamedSecret) -> str:
        return ", ".join(secret.origins)

    def open_to(self, secret: NamedSecret) -> str:
        return ", ".join(map(str, secret.organizations.all())) or "Every author"

    def status(self, secret: Any) -> str:
        return badge("ready", "good") if secret.has_secret else badge("needs a value", "warn")
