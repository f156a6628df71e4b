from typing import Any

from django import forms
from django.conf import settings
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextareaWidget

from core.accounts.models import Organization
from core.console.forms import RowsField
from core.console.secrets import SecretField, SecretForm
from providers.tools.commands import SETTING
from providers.tools.models import ServerKind, Transport
from providers.tools.services import environment_of

HAVE_DEFAULTS = ("kind", "transport", "discovery", "timeout_seconds")


class VariablesField(forms.CharField):
    """NAME=value on each line. Never sent back to the browser."""

    widget = UnfoldAdminTextareaWidget({"class": "ac-json", "rows": 3, "spellcheck": "false"})

    def prepare_value(self, value: Any) -> str:
        return ""

    def clean(self, value: Any) -> dict[str, str]:
        lines = [line.partition("=") for line in super().clean(value).splitlines() if line.strip()]
        if not all(equals for _, equals, _ in lines):
            raise forms.ValidationError("Write NAME=value on each line.")
        return {name.strip(): value.strip() for name, _, value in lines}


class ServerForm(SecretForm):
    secret_field = "bearer_token"
    address_fields = ("url", "base_url")
    aliases = {"token": "bearer_token"}

    command = forms.ChoiceField(
        required=False,
        widget=UnfoldAdminSelectWidget,
        help_text=f"The operator lists the commands that may run, in {SETTING}.",
    )
    env = VariablesField(
        label="Variables",
        required=False,
        help_text="NAME=value on each line, or NAME= to remove one. They are stored sealed.",
    )
    bearer_token = SecretField(
        label="Token", help_text="Sent as a Bearer token. It is stored sealed, and never shown."
    )
    organizations = RowsField(
        Organization.objects.all(),
        help_text="Whose authors may bind it to an agent. With none, any author may.",
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for name in self.fields.keys() & HAVE_DEFAULTS:
            self.fields[name].required = False
        lines = dict.fromkeys(["", *map(str, settings.STDIO_COMMANDS), self.instance.command])
        command: Any = self.fields["command"]
        command.choices = [(line, line or "Choose one") for line in lines]
        if self.instance.environment_id and (names := ", ".join(environment_of(self.instance))):
            self.fields["env"].widget.attrs["placeholder"] = f"Saved: {names}"

    def clean(self) -> dict[str, Any]:
        """The page hides what does not apply to this kind of server, so that is left out."""
        values = self.cleaned_data
        for name in HAVE_DEFAULTS:
            values[name] = values.get(name) or getattr(self.instance, name)
        if values["kind"] == ServerKind.OPENAPI:
            values |= {"transport": Transport.HTTP, "serves_agents": False}
        else:
            values["base_url"] = ""
        if values["transport"] == Transport.STDIO:
            return values | {"url": "", "bearer_token": "", "serves_agents": False}
        return values | {"command": "", "env": {}}
