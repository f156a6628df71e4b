"""The Catalog panel's fields, where the source is the switch for the whole key."""

import csv
import io
from typing import Any

from django import forms

from agents.admin.fields import TagsField
from agents.document import Json
from agents.models import Agent
from agents.services.querying import CATALOG_SETTINGS
from core.accounts.caller import Caller
from knowledge.catalog.access import widest_scope
from knowledge.catalog.models import Source
from knowledge.catalog.scope import ALL
from knowledge.catalog.terms import partitions_in

COLUMNS = ["catalog_queries", "catalog_rows", "catalog_minutes", "catalog_writes"]


class CapabilitiesField(TagsField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        names = super().to_python(value)
        return ALL if names == [ALL] else names


class PartitionsField(forms.CharField):
    """A line for each partition. Its values are a row of CSV, so a comma may be quoted."""

    widget = forms.Textarea({"rows": 2, "placeholder": "region: london", "spellcheck": "false"})

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return "\n".join(f"{name}: {_as_row(values)}" for name, values in value.items())

    def to_python(self, value: Any) -> Any:
        partitions: dict[str, Any] = {}
        for line in filter(str.strip, (super().to_python(value) or "").splitlines()):
            name, colon, row = map(str.strip, line.partition(":"))
            if not colon or name in partitions:
                message = "Write each partition once, as name: value, value."
                raise forms.ValidationError(message)
            values = [each.strip() for each in next(csv.reader([row], skipinitialspace=True))]
            partitions[name] = ALL if values == [ALL] else list(filter(None, values))
        return partitions


def _as_row(values: list[str]) -> str:
    row = io.StringIO()
    csv.writer(row, lineterminator="").writerow(values)
    return row.getvalue()


class CatalogFields(forms.Form):
    catalog_source = forms.TypedChoiceField(
        label="Source",
        required=False,
        empty_value=None,
        help_text="It reads only what its caller and its owner may both read.",
    )
    catalog_capabilities = CapabilitiesField(
        label="Capabilities",
        required=False,
        initial=ALL,
        help_text="With commas between them, or * for all.",
    )
    catalog_partitions = PartitionsField(
        label="Partitions",
        required=False,
        help_text="One on each line, with the values that it may read. Others are not narrowed.",
    )

    def offer_catalog(self, caller: Caller, agent: Agent | None) -> None:
        self.fields |= forms.fields_for_model(Agent, COLUMNS)
        for name in COLUMNS:
            self.fields[name].required = False
        self.fields["catalog_minutes"].widget.attrs["placeholder"] = "No limit"
        bound = agent.catalog_source if agent else None
        names = {*Source.objects.visible_to(caller).values_list("name", flat=True)}
        choices = [(name, name) for name in sorted(names | ({bound.name} if bound else set()))]
        self.fields["catalog_source"].choices = [("", "None"), *choices]  # type: ignore[attr-defined]
        self.has_sources = bool(choices)
        if bound and (scope := widest_scope(caller, bound)):
            self._list_choices("catalog_capabilities", scope.capabilities)
            self._list_choices("catalog_partitions", partitions_in(scope))

    def _list_choices(self, field: str, names: Any) -> None:
        listed = ", ".join(sorted(names)) or "none"
        self.fields[field].help_text = f"{self.fields[field].help_text} The source has: {listed}."


def values_of(agent: Agent) -> Json:
    values = forms.model_to_dict(agent, [f"catalog_{key}" for key in CATALOG_SETTINGS])
    return values | {"catalog_source": agent.catalog_source and agent.catalog_source.name}


def apply_switch(keys: Json, cleaned: Json) -> None:
    if "catalog" in keys and not cleaned["catalog_source"]:
        keys["catalog"] = None
    elif keys.get("catalog", {}).get("writes") == "":
        keys["catalog"]["writes"] = None
