"""A dataset as a form with a list of rows for each of its parts, and back."""

import re
from typing import Any, get_args

from django import forms
from django.http import QueryDict

from core.errors import AppError
from knowledge.catalog.definition import Catalog, Kind
from knowledge.catalog.definition.catalog import MAX_FIELDS, FilterOp
from knowledge.catalog.sources.pages.inputs import CommaList, among, filled, joined, optional, split
from knowledge.catalog.uploads.cells import TRUTHS

_KINDS_THAT_TAKE = {
    "values": [Kind.ENUM],
    "currency": [Kind.MONEY],
    "places": [Kind.DECIMAL, Kind.MONEY],
    "grain": [Kind.PERIOD],
}
_PLACE = re.compile(r"datasets\[(\d+)\]\.(\w+)(?:\[(\d+)\](?:\.(\w+))?)?")


def _a_field(**options: Any) -> forms.CharField:
    return forms.CharField(widget=forms.TextInput({"list": "field-names"}), **options)


class PartRow(forms.Form):
    def as_document(self) -> dict[str, Any]:
        """A key that the form does not show is kept."""
        return filled({**self.initial, **{key: self.cleaned_data[key] for key in self.base_fields}})


class FieldRow(PartRow):
    name = forms.CharField()
    kind = forms.ChoiceField(choices=among(Kind), initial=Kind.TEXT)
    values = CommaList()
    currency = optional()
    places = forms.IntegerField(required=False)
    grain = forms.ChoiceField(choices=among(["day", "week", "month"], empty=""), required=False)
    description = optional()
    column = optional(strip=False)
    capability = optional()
    required = forms.BooleanField(required=False)

    def as_document(self) -> dict[str, Any]:
        field = super().as_document() | filled({"was": self.initial.get("name")})
        if "currency" in field:
            field["currency"] = field["currency"].upper()
        return {
            k: v for k, v in field.items() if field["kind"] in _KINDS_THAT_TAKE.get(k, list(Kind))
        }


class EdgeRow(PartRow):
    name = forms.CharField()
    field = _a_field()
    target = forms.CharField(label="Dataset", widget=forms.TextInput({"list": "dataset-names"}))
    description = optional()


class PartitionRow(PartRow):
    name = forms.CharField()
    path = forms.CharField(
        label="Field", widget=forms.TextInput({"list": "paths", "placeholder": "venue.region"})
    )


class DefaultRow(PartRow):
    field = _a_field()
    op = forms.ChoiceField(label="Test", choices=among(get_args(FilterOp)), initial="eq")
    value = optional(strip=False)
    description = optional()


class EmbeddingRow(PartRow):
    name = forms.CharField()
    fields = CommaList()  # type: ignore[assignment]
    version = forms.IntegerField(required=False, widget=forms.NumberInput({"placeholder": 1}))
    description = optional()


_PARTS: dict[str, tuple[type[PartRow], str, str]] = {
    "fields": (FieldRow, "field", "Renaming one keeps its values."),
    "edges": (EdgeRow, "edge", "From a field here to the row of another dataset with that key."),
    "partitions": (PartitionRow, "partition", "A grant says which of its values a person sees."),
    "defaults": (DefaultRow, "default filter", "A row that fails one is never read."),
    "embeddings": (EmbeddingRow, "embedding spec", "Text fields that are searched by meaning."),
}


class DatasetForm(forms.Form):
    name = forms.CharField()
    capability = optional(help_text="Who has it may read this. By default, the dataset's name.")
    key = _a_field(required=False, help_text="The id that tells rows apart. By default, “id”.")
    description = optional(help_text="For the model: what one row is.")
    table_schema = optional(label="Schema", strip=False)
    table = optional(strip=False)
    writable = forms.BooleanField(required=False, label="Agents may store records here")
    write_capability = optional(help_text="Needed to write, on top of the one above.")

    def __init__(self, data: QueryDict | None, stored: dict[str, Any]) -> None:
        # The capability is written out, so that renaming the dataset ends nobody's grant.
        initial = {"capability": stored.get("name"), **stored}
        super().__init__(data, initial=initial, label_suffix="")
        rows = {
            **stored,
            "partitions": [{"name": n, "path": p} for n, p in stored.get("partitions", {}).items()],
            "defaults": [_as_typed(test) for test in stored.get("defaults", ())],
        }
        self.parts: dict[str, Any] = {}
        for key, (row, noun, hint) in _PARTS.items():
            rows_of = forms.formset_factory(row, extra=0, can_delete=True, max_num=2 * MAX_FIELDS)
            self.parts[key] = part = rows_of(data, initial=rows.get(key, []), prefix=key)
            vars(part).update(noun=noun, hint=hint)

    def is_valid(self) -> bool:
        if not all([super().is_valid(), *(part.is_valid() for part in self.parts.values())]):
            return False
        names = [row.cleaned_data["name"] for row in self._rows("partitions")]
        if len(set(names)) < len(names):
            self.add_error(None, "Two partitions have the same name.")
        return not self.errors

    def as_document(self) -> dict[str, Any]:
        parts: Any = {key: [row.as_document() for row in self._rows(key)] for key in self.parts}
        booleans = {field["name"] for field in parts["fields"] if field["kind"] == Kind.BOOLEAN}
        parts["partitions"] = {row["name"]: row["path"] for row in parts["partitions"]}
        parts["defaults"] = [_as_test(row, row["field"] in booleans) for row in parts["defaults"]]
        document = filled({**self.initial, **self.cleaned_data}) | parts
        if document.get("capability") == document["name"]:
            del document["capability"]
        return document

    def show(self, error: AppError, position: int) -> None:
        """Beside the input at fault, if that belongs to the dataset at `position`."""
        place = _PLACE.match(error.field or "")
        if place and int(place[1]) == position:
            _, key, at, inner = place.groups()
            form = self._rows(key)[int(at)] if at and key in self.parts else self
            name = key if form is self else inner
            if form is not self or name in self.fields:
                form.add_error(name if name in form.fields else None, error.reason)
                return
        self.add_error(None, error.message)

    def _rows(self, key: str) -> list[Any]:
        part = self.parts[key]
        return [row for row in part if row.cleaned_data and not row.cleaned_data.get("DELETE")]


def paths_from(catalog: Catalog, name: str) -> list[str]:
    """What a partition could name, one edge deep."""
    if not (dataset := catalog.dataset(name)):
        return []
    paths = [field.name for field in dataset.fields]
    for edge in dataset.edges:
        target = catalog.dataset(edge.target)
        paths += [f"{edge.name}.{field.name}" for field in (target.fields if target else ())]
    return paths


def _as_typed(test: dict[str, Any]) -> dict[str, Any]:
    row = {key: value for key, value in test.items() if key != "values"}
    value = joined(map(str, test["values"])) if "values" in test else str(test.get("value", ""))
    return row | {"value": value}


def _as_test(row: dict[str, Any], is_boolean: bool) -> dict[str, Any]:
    def typed(text: str) -> Any:
        return TRUTHS.get(text.lower(), text) if is_boolean else text

    text = row.pop("value", "")
    if row["op"] in ("in", "notIn"):
        return row | {"values": list(map(typed, split(text)))}
    return row if row["op"] in ("isNull", "isNotNull") else row | {"value": typed(text)}
