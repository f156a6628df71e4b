from typing import Any

from django import forms

from agentconsole.welcome.vendors import VENDORS
from core.errors import Invalid
from core.fields import validate_address
from core.vault.sealing import clean_credential
from core.writes import first_problem
from providers.calls import Connection, Endpoint


class ConnectionForm(forms.Form):
    vendor = forms.ChoiceField(choices=[(name, name) for name in VENDORS])
    base_url = forms.CharField(required=False, max_length=2000, validators=[validate_address])
    api_key = forms.CharField(required=False)

    def values(self) -> dict[str, Any]:
        if not self.is_valid():
            raise first_problem(forms.ValidationError(self.errors.as_data()))
        return self.cleaned_data

    def connection(self) -> Connection:
        values = self.values()
        vendor, address, key = VENDORS[values["vendor"]], values["base_url"], values["api_key"]
        if vendor.needs_key and not key:
            raise Invalid(f"Paste your {vendor.label} key.", field="api_key")
        if not address and not vendor.own_address:
            raise Invalid("Enter the server's address.", field="base_url")
        api_key = clean_credential(key, "api_key") if key else None
        return Connection(vendor.provider or vendor.name, vendor.kind, address, api_key)


class EndpointForm(ConnectionForm):
    api_name = forms.CharField(
        max_length=300, error_messages={"required": "Choose a model, or type its name."}
    )

    def endpoint(self) -> Endpoint:
        return Endpoint(self.connection(), self.values()["api_name"])
