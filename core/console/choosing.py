"""A row is chosen from a list while there are few, and by typing its name once there are many."""

from contextlib import suppress
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.template.loader import get_template
from django.urls import NoReverseMatch, reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextInputWidget

MOST_LISTED = 200


def are_many(rows: QuerySet[Any]) -> bool:
    return rows.order_by()[MOST_LISTED:].exists()


class LongSelect(UnfoldAdminSelectWidget):
    """For one of hundreds of choices. Django would draw each by two templates of its own."""

    def optgroups(self, name: str, value: Any, attrs: Any = None) -> Any:
        listed = ((key, " selected" * (str(key) in value), label) for key, label in self.choices)
        html = format_html_join("", '<option value="{}"{}>{}</option>', listed)
        return [(None, [{"template_name": get_template("console/options.html"), "html": html}], 0)]


class NameInput(UnfoldAdminTextInputWidget):
    """`source` is an address that answers `?search=` with the names to suggest."""

    def __init__(self, placeholder: str, source: str = "") -> None:
        super().__init__({"placeholder": placeholder, "autocomplete": "off", "spellcheck": "false"})
        self.source = source

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        if not self.source:
            return super().render(name, value, attrs, renderer)
        suggesting = {"list": f"names-of-{name}", "data-suggest": self.source}
        box = super().render(name, value, (attrs or {}) | suggesting, renderer)
        return format_html('{}<datalist id="{}"></datalist>', box, suggesting["list"])


class NamesInput(NameInput):
    """For a field of several choices."""

    def format_value(self, value: Any) -> str:
        return ", ".join(value or ())

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        return " ".join(data.getlist(name)).replace(",", " ").split()


def type_among_many(form: forms.BaseForm, name: str) -> None:
    """For a ModelChoiceField. Rows that have no unique name stay listed."""
    field: Any = form.fields[name]
    meta = field.queryset.model._meta
    names = (each.name for each in meta.fields if each.name in ("name", "username") and each.unique)
    if not (key := next(names, None)) or not are_many(field.queryset):
        return
    with suppress(ValidationError):  # from a link that names no row
        chosen, form.initial[name] = form.initial.get(name), None
        form.initial[name] = getattr(field.to_python(chosen), key, None)
    source = ""
    with suppress(NoReverseMatch):
        source = reverse(f"admin:{meta.app_label}_{meta.model_name}_find")
    field.to_field_name, field.widget = key, NameInput(f"Type a {key}", source)
    field.error_messages["invalid_choice"] = "You can choose none by the name “%(value)s”."
