"""What the forms of a source's pages share."""

import csv
from collections.abc import Iterable
from typing import Any

from django import forms


class CommaList(forms.CharField):
    """Values with commas between. One that holds a comma goes in quotes."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, **options)

    def prepare_value(self, value: Any) -> Any:
        return joined(value) if isinstance(value, list | tuple) else value

    def to_python(self, value: Any) -> Any:
        return split(super().to_python(self.prepare_value(value)) or "")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)


def split(text: str) -> list[str]:
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [value.strip() for row in rows for value in row if value.strip()]


def joined(values: Iterable[str]) -> str:
    quoted = (
        '"{}"'.format(value.replace('"', '""')) if "," in value or '"' in value else value
        for value in values
    )
    return ", ".join(quoted)


def optional(**options: Any) -> forms.CharField:
    return forms.CharField(required=False, **options)


def among(names: Iterable[str], *, empty: str | None = None) -> list[tuple[str, str]]:
    return [*([] if empty is None else [("", empty)]), *((name, name) for name in names)]


def filled(document: dict[str, Any]) -> dict[str, Any]:
    """Without the keys that were left empty. A zero is not empty."""
    return {key: value for key, value in document.items() if value not in ("", None, [])}
