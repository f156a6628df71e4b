from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import QueryDict

from core.accounts.caller import Caller
from core.accounts.models import Organization
from core.console.forms import RowsField
from knowledge.chunking import ChunkingPolicy
from knowledge.services import Branch


def _label(example: str) -> forms.CharField:
    widget = forms.TextInput({"form": "url-form", "placeholder": example})
    return forms.CharField(required=False, max_length=100, widget=widget)


class UrlForm(forms.Form):
    url = forms.CharField(
        label="Address",
        widget=forms.URLInput({"placeholder": "https://"}),
        help_text="It is fetched now, and again whenever you refresh it.",
    )
    # These stand on the page, outside the form, because uploads take them too.
    origin = _label("such as suppliers")
    doctype = _label("such as invoice")


class ReadersForm(forms.Form):
    is_closed = forms.BooleanField(required=False)
    readers = RowsField(Organization.objects.none())

    def __init__(self, caller: Caller, branch: Branch, data: QueryDict | None = None) -> None:
        organizations = Organization.objects.visible_to(caller)
        readers = organizations.filter(name__in=branch.readers or [])
        initial = {"is_closed": branch.readers is not None, "readers": readers}
        super().__init__(data, initial=initial)
        self.fields["readers"].queryset = organizations  # type: ignore[attr-defined]

    def changes(self) -> dict[str, Any]:
        return {"readers": self.cleaned_data["readers"] if self.cleaned_data["is_closed"] else None}


class ChunkingForm(forms.Form):
    """A field for each key of the policy. One that is left empty follows the folder above."""

    aliases = {f"chunking.{key}": key for key in ChunkingPolicy.model_fields}

    def __init__(self, way_down: Sequence[Branch], data: QueryDict | None = None) -> None:
        *above, branch = way_down
        super().__init__(data, initial=branch.chunking)
        inherited = {key: value for each in above for key, value in each.chunking.items()}
        for key, schema in ChunkingPolicy.model_json_schema()["properties"].items():
            self.fields[key] = forms.IntegerField(
                label=key.replace("_", " ").capitalize(),
                required=False,
                min_value=schema["minimum"],
                max_value=schema["maximum"],
                help_text=schema["description"],
                widget=forms.NumberInput({"placeholder": inherited.get(key, schema["default"])}),
            )

    def changes(self) -> dict[str, Any]:
        values = self.cleaned_data.items()
        return {"chunking": {key: value for key, value in values if value is not None}}
