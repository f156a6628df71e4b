"""A form field for each key of a document, by its type."""

from collections.abc import Iterator
from inspect import isclass
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from django import forms
from pydantic.fields import FieldInfo

from agents.admin.fields import LinesField, PromptField
from agents.workflows.expressions.templates import as_text, has_placeholder
from agents.workflows.kinds import Keys
from core.console.pairs import HOW_TO_WRITE, PairsField, shown_value, typed_value
from core.errors import Invalid


def box() -> forms.Textarea:
    return forms.Textarea({"rows": 1, "spellcheck": "false"})


class TextField(PromptField):
    def prepare_value(self, value: Any) -> str:
        return "" if value is None else as_text(value)


class NumberField(forms.FloatField):
    def to_python(self, value: Any) -> Any:
        number = super().to_python(value)
        return int(number) if number is not None and number.is_integer() else number


class ItemsField(TextField):
    """A template of a list, or the list's items, one on each line."""

    def prepare_value(self, value: Any) -> str:
        if isinstance(value, list):
            return "\n".join(map(shown_value, value))
        return super().prepare_value(value)

    def to_python(self, value: Any) -> Any:
        lines = list(filter(None, map(str.strip, super().to_python(value).split("\n"))))
        if len(lines) == 1 and lines[0].startswith("{{") and has_placeholder(lines[0]):
            return lines[0]
        try:
            return list(map(typed_value, lines))
        except Invalid as error:
            raise forms.ValidationError(error.message) from error


def fields_of(keys: type[Keys], within: str = "") -> Iterator[tuple[str, forms.Field]]:
    """By dotted path, such as `http.url`."""
    for name, key in keys.model_fields.items():
        name = key.alias or name
        if isclass(key.annotation) and issubclass(key.annotation, Keys):
            yield from fields_of(key.annotation, f"{within}{name}.")
        else:
            field = _field_for(key)
            field.label, field.help_text = key.title, key.description or field.help_text
            field.required = key.is_required()
            yield within + name, field


def _field_for(key: FieldInfo) -> forms.Field:
    kind: Any = key.annotation
    if get_origin(kind) in (Union, UnionType):
        kind = next(each for each in get_args(kind) if each is not NoneType)
    if kind is bool:
        return forms.BooleanField(initial=key.default is True)
    if kind in (int, float):
        usual = {"placeholder": key.default} if isinstance(key.default, int | float) else {}
        return NumberField(widget=forms.NumberInput(usual))
    if get_origin(kind) is Literal:
        return forms.ChoiceField(choices=[("", "The usual"), *((v, v) for v in get_args(kind))])
    if get_origin(kind) is list:
        return LinesField(widget=box(), help_text="One on each line.")
    if get_origin(kind) is dict:
        return PairsField(widget=box(), help_text=HOW_TO_WRITE)
    return TextField(widget=box())
