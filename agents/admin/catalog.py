"""The Catalog panel: the same fields for each source, of which the first is its switch."""

import csv
import io
import re
from typing import Any

from django import forms
from django.db.models import Q

from agents.admin.fields import TagsField
from agents.models import Agent, CatalogBinding
from agents.models.querying import CatalogWrites
from core.accounts.caller import Caller
from knowledge.catalog.access import widest_scope
from knowledge.catalog.models import Source
from knowledge.catalog.scope import ALL
from knowledge.catalog.terms import partitions_in
from providers.messages import Json

PREFIX = "catalog-"
NUMBERS = ["queries", "rows", "minutes"]
KEYS = ["writes", "capabilities", "partitions", *NUMBERS]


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
    def offer_catalog(self, caller: Caller, agent: Agent | None) -> None:
        bound = {each.source_id: each for each in agent.catalog_bindings.all()} if agent else {}
        visible = Source.objects.visible_to(caller).values("id")
        offered = Source.objects.filter(Q(id__in=visible) | Q(id__in=bound)).order_by("name")
        # Those that are bound come first, so that saving keeps their order.
        self.sources = sorted(
            offered, key=lambda source: bound[source.id].position if source.id in bound else 2**31
        )
        for source in self.sources:
            fields = _source_fields(source)
            if source.id in bound and (scope := widest_scope(caller, source)):
                _list_choices(fields["capabilities"], scope.capabilities)
                _list_choices(fields["partitions"], partitions_in(scope))
            shown = bound.get(source.id) or CatalogBinding(capabilities=ALL, partitions={})
            # One that came after the page was opened stays as it is stored.
            is_unseen = self.is_bound and _name(source, "writes") not in self.data
            for key, field in fields.items():
                field.initial = field.prepare_value(getattr(shown, key))
                field.required, field.disabled = False, is_unseen
                self.fields[_name(source, key)] = field

    def source_rows(self) -> list[dict[str, forms.BoundField]]:
        return [{key: self[_name(source, key)] for key in KEYS} for source in self.sources]

    def catalog_from(self, values: Json) -> list[Json]:
        """`values` has every field. It remembers the order, for `catalog_field`."""
        self.listed = [source for source in self.sources if values[_name(source, "writes")]]
        return [_keys_of(source, values) for source in self.listed]

    def catalog_field(self, key: str) -> str | None:
        """The field for a document's key, such as `catalog[0].budgets.rows`."""
        if not (found := re.match(r"catalog\[(\d+)\]\.(?:budgets\.)?(\w+)", key)):
            return None
        return _name(self.listed[int(found[1])], found[2] if found[2] in KEYS else "writes")


def _name(source: Source, key: str) -> str:
    return f"{PREFIX}{source.id}-{key}"


def _source_fields(source: Source) -> dict[str, forms.Field]:
    numbers: dict[str, Any] = forms.fields_for_model(CatalogBinding, NUMBERS)
    numbers["minutes"].widget.attrs["placeholder"] = "No limit"
    return {
        "writes": forms.ChoiceField(
            label=source.name, choices=[("", "Not used"), *CatalogWrites.choices]
        ),
        "capabilities": CapabilitiesField(
            label="Capabilities", help_text="With commas between them, or * for all."
        ),
        "partitions": PartitionsField(
            label="Partitions",
            help_text="One on each line, with the values it may read. Others are not narrowed.",
        ),
        **numbers,
    }


def _list_choices(field: forms.Field, names: Any) -> None:
    field.help_text = f"{field.help_text} The source has: {', '.join(sorted(names)) or 'none'}."


def _keys_of(source: Source, values: Json) -> Json:
    keys = {key: values[_name(source, key)] for key in KEYS}
    budgets = {key: keys.pop(key) for key in ("queries", "rows")}
    return keys | {"source": source.name, "budgets": budgets}
