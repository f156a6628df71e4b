from typing import Any

from django import forms

from core.outbound import origin_of
from providers.tools.credentials.models import Grant, address_of
from providers.tools.models import Server

KEPT = "Saved. Leave this empty to keep it."
ADDRESSES = ("authorization_server", "authorization_url", "token_url")


class _UnechoedText(forms.Textarea):
    def format_value(self, value: Any) -> None:
        return None


def _text(label: str, help_text: str = "", **options: Any) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False, **options)


class AuthenticationForm(forms.Form):
    grant = forms.ChoiceField(
        label="Whose account", choices=[("", "No OAuth"), *Grant.choices], required=False
    )
    authorization_server = _text(
        "Authorization server",
        "Its issuer address. Needed with a client ID, or when it is private and at another origin.",
    )
    client_id = _text("Client ID", "With none, a client is registered for each person.")
    client_secret = _text(
        "Client secret",
        "Stored sealed, and never shown.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    scopes = _text("Scopes", "With spaces between. Empty leaves the choice to the server.")
    authorization_url = _text("Sign-in address", "Only if it publishes no metadata.")
    token_url = _text("Token address", "Only if it publishes no metadata.")
    headers = _text(
        "Headers",
        "One on each line. They replace all that are saved, and are never shown.",
        widget=_UnechoedText(
            {"rows": 3, "class": "ac-block", "placeholder": "X-Api-Key: …", "spellcheck": "false"}
        ),
    )
    remove_headers = forms.BooleanField(required=False)
    sends_identity = forms.BooleanField(required=False)

    def __init__(self, server: Server, saved: dict[str, Any], data: Any = None) -> None:
        oauth = saved["oauth"] or {}
        initial = {**oauth, "scopes": " ".join(oauth.get("scopes", ()))}
        initial["sends_identity"] = bool(saved["identity_origins"])
        super().__init__(data, initial=initial)
        self.origin = origin_of(address_of(server))
        if oauth.get("has_client_secret"):
            self.fields["client_secret"].widget.attrs["placeholder"] = KEPT
        if saved["header_names"]:
            self.fields["headers"].widget.attrs["placeholder"] = KEPT

    def clean_headers(self) -> dict[str, str]:
        lines = [line.partition(":") for line in self.cleaned_data["headers"].splitlines()]
        pairs = [(name.strip(), value) for name, _, value in lines if name.strip() or value]
        if not all(value.strip() for _, value in pairs) or len(dict(pairs)) < len(pairs):
            raise forms.ValidationError("Write each header once, as Name: value.")
        return dict(pairs)

    @property
    def changes(self) -> dict[str, Any]:
        typed = self.cleaned_data
        oauth = {name: typed[name] for name in ("grant", "client_id", *ADDRESSES)}
        oauth["scopes"] = [typed["scopes"]]
        if typed["client_secret"]:
            oauth["client_secret"] = typed["client_secret"]
        changes = {
            "oauth": oauth if typed["grant"] else None,
            "identity_origins": [self.origin] if typed["sends_identity"] else [],
        }
        if typed["headers"] or typed["remove_headers"]:
            changes["headers"] = typed["headers"]
        return changes
