"""A step as a form, and what stands above and below the steps as another."""

from contextlib import suppress
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.text import normalize_newlines
from pydantic import ValidationError

from agents.workflows.admin.parts.fields import ItemsField, NumberField, TextField, box, fields_of
from agents.workflows.document.graph import COMMON_KEYS, DEFAULT_CONCURRENCY, DEFAULT_RETRIES
from agents.workflows.kinds import StepKind
from core.console.pairs import HOW_TO_WRITE, PairsField
from providers.messages import Json

TEMPLATES = (
    "{{run.name}} stands for the run's input, and {{steps.name.result}} for a step's result."
)
NAMED = "_values"  # ends the name of the field that gives a key as named values, in place of text
FOLDED = ("if", "for_each", "concurrency", "retries", "timeout_seconds", "safe_to_repeat")


class PartForm(forms.Form):
    """A key that was not touched stays as it is written, which a form may not show exactly."""

    def __init__(
        self, data: QueryDict | None, written: Json, fields: dict[str, forms.Field], shown: Json
    ) -> None:
        super().__init__(data, auto_id="part-%s", label_suffix="")
        self.written, self.fields = written, fields
        for name in fields:
            value: Any = shown
            for key in name.removesuffix(NAMED).split("."):
                value = value.get(key) if isinstance(value, dict) else None
            has_twin = name.endswith(NAMED) or name + NAMED in fields
            is_twins = has_twin and name.endswith(NAMED) != isinstance(value, dict)
            if value is not None and not is_twins:
                self.initial[name] = value
            fields[name].label = fields[name].label or _label_of(name)

    def clean(self) -> None:
        for name in (name for name in self.fields if name.endswith(NAMED)):
            if self.cleaned_data.get(name) and self.cleaned_data.get(name.removesuffix(NAMED)):
                self.add_error(name, "Give text above, or named values here, but not both.")

    def edited(self) -> Json:
        part = dict(self.written)
        for key in dict.fromkeys(_key_of(name) for name in self.fields if self._is_touched(name)):
            given = {n: self.cleaned_data[n] for n in self.fields if _key_of(n) == key}
            given = {name: value for name, value in given.items() if self._says(name, value)}
            if not given:
                part.pop(key, None)
            elif "." in next(iter(given)):
                part[key] = {name.partition(".")[2]: value for name, value in given.items()}
            else:
                [part[key]] = given.values()
        return part

    def _is_touched(self, name: str) -> bool:
        field, before, sent = self.fields[name], self[name].initial, self[name].data
        if isinstance(field, forms.CharField):
            shown = normalize_newlines(field.prepare_value(before) or "")
            return normalize_newlines(sent or "") != shown
        return field.has_changed(before, sent)

    def _says(self, name: str, value: Any) -> bool:
        field = self.fields[name]
        if isinstance(field, forms.BooleanField):
            return bool(value != bool(field.initial))
        return value not in field.empty_values

    @property
    def main(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in FOLDED]

    @property
    def folded(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in FOLDED]

    @property
    def is_unfolded(self) -> bool:
        return any(field.value() or field.errors for field in self.folded)


def heading_form(data: QueryDict | None, document: Json) -> PartForm:
    fields = {
        "name": forms.CharField(help_text="It cannot be changed once it is saved."),
        "description": TextField(required=False, widget=box()),
        "organization": forms.CharField(
            required=False, help_text="Its people may start the workflow, and its authors edit it."
        ),
        **_text_or_values("output", "Result", f"What a run gives. {TEMPLATES}"),
    }
    return PartForm(data, document, fields, document)


def step_form(
    data: QueryDict | None, step: Json, kind: StepKind[Any], others: list[str]
) -> PartForm:
    shown = step | {"needs": needs_of(step)}
    with suppress(ValidationError):  # spells out a shorthand, such as a bare address for `http`
        own = {key: value for key, value in step.items() if key not in COMMON_KEYS}
        shown |= kind.keys.model_validate(own).model_dump(exclude_unset=True, by_alias=True)
    fields: dict[str, forms.Field] = {
        "id": forms.CharField(label="Name of the step"),
        **dict(fields_of(kind.keys)),
    }
    if kind.input_help:
        fields |= _text_or_values("input", "Input", f"{kind.input_help} {TEMPLATES}")
    if choices := [(name, name) for name in dict.fromkeys(others + shown["needs"])]:
        fields["needs"] = forms.MultipleChoiceField(
            label="After", required=False, choices=choices, widget=forms.CheckboxSelectMultiple
        )
    return PartForm(data, step, fields | _when_and_how_often(), shown)


def needs_of(step: Json) -> list[str]:
    needs = step.get("needs")
    return [
        each for each in (needs if isinstance(needs, list) else [needs]) if isinstance(each, str)
    ]


def _text_or_values(key: str, label: str, help_text: str) -> dict[str, forms.Field]:
    return {
        key: TextField(label=label, required=False, widget=box(), help_text=help_text),
        key + NAMED: PairsField(label="Or named values", widget=box(), help_text=HOW_TO_WRITE),
    }


def _when_and_how_often() -> dict[str, forms.Field]:
    def number(label: str, usual: int | str) -> NumberField:
        widget = forms.NumberInput({"placeholder": usual})
        return NumberField(label=label, required=False, widget=widget)

    condition = 'Such as run.size > 3 and "urgent" in steps.sort.result'
    items = "A list such as {{run.parts}}, or an item on each line. The input reads {{item}}."
    return {
        "if": TextField(label="Only if", required=False, widget=box(), help_text=condition),
        "for_each": ItemsField(required=False, widget=box(), help_text=items),
        "concurrency": number("Items at once", DEFAULT_CONCURRENCY),
        "retries": number("Retries", DEFAULT_RETRIES),
        "timeout_seconds": number("Seconds for each attempt", "The usual"),
        "safe_to_repeat": forms.BooleanField(
            label="Try again even if it may have taken effect", required=False
        ),
    }


def _key_of(name: str) -> str:
    return name.removesuffix(NAMED).partition(".")[0]


def _label_of(name: str) -> str:
    return name.rpartition(".")[2].replace("_", " ").capitalize()
