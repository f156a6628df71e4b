"""A form that knows what its person changed, however long the page has been open."""

import hashlib
import json
from typing import Any

from django import forms

from core.errors import AppError
from core.parsing import parse_json


class _Fingerprints(forms.JSONField):
    """Django's own parses with no limit, and again when the form is shown with its errors."""

    def to_python(self, value: Any) -> Any:
        try:
            return parse_json(value or "null")
        except AppError:
            raise forms.ValidationError("Reload the page.") from None

    def bound_data(self, data: Any, initial: Any) -> Any:
        try:
            return self.to_python(data)
        except forms.ValidationError:
            return None


class EditsForm(forms.Form):
    """Carries a fingerprint of each value that it first showed. `initial` is what is stored now.

    A field is *edited* if it differs from what was shown, and it *clashes* if the stored value has
    meanwhile become something else again.
    """

    shown = _Fingerprints(widget=forms.HiddenInput)

    def remember_what_is_shown(self) -> None:
        """Call this once the fields and `initial` are complete."""
        self.stored = {
            field.name: field.field.to_python(field.field.prepare_value(field.initial))
            for field in self.visible_fields()
        }
        self.initial["shown"] = {name: _fingerprint(value) for name, value in self.stored.items()}

    def clean_shown(self) -> dict[str, str]:
        if not isinstance(shown := self.cleaned_data["shown"], dict):
            raise forms.ValidationError("Reload the page.")
        # A field that did not exist yet was shown as empty.
        return dict.fromkeys(self.stored, _fingerprint(None)) | shown

    def edits(self) -> dict[str, Any]:
        shown = self.cleaned_data["shown"]
        return {
            name: value
            for name, value in self.cleaned_data.items()
            if name in self.stored and _fingerprint(value) != shown[name]
        }

    def also_replaced(self) -> list[str]:
        """Fields that saving would overwrite, even if they were not edited."""
        return []

    def report_clashes(self) -> None:
        """Each becomes an error, once: sending the form again overwrites the other edit."""
        shown, stored, edits = self.cleaned_data["shown"], self.initial["shown"], self.edits()
        self.clashes = [
            name
            for name in {*edits, *self.also_replaced()}
            if stored[name] not in (shown[name], _fingerprint(self.cleaned_data[name]))
        ]
        data: Any = self.data.copy()  # type: ignore[attr-defined]
        for name in self.clashes:
            advice = "Save again to replace it." if name in edits else "It is now shown here."
            self.add_error(name, f"{self.describe_clash(name)} {advice}")
            if name not in edits:
                data[name] = self.fields[name].prepare_value(self.initial[name])
        data["shown"] = json.dumps(shown | {name: stored[name] for name in self.clashes})
        self.data = data

    def describe_clash(self, name: str) -> str:
        value = self.stored[name]
        value = ", ".join(value) if isinstance(value, list) else value
        value = self.fields[name].prepare_value(value)
        outcome = "cleared this" if value in (None, "") else f"changed this to “{value}”"
        return f"While you were editing, someone {outcome}."


def _fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()[:16]
