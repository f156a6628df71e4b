"""An object, written without JSON as a name and a value on each line: `reasoning.effort = low`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django import forms
from django.utils.text import normalize_newlines
from unfold.widgets import UnfoldAdminTextareaWidget

from core.allowance import MAX_DEPTH, TOO_DEEP
from core.errors import Invalid, TooLarge
from core.parsing import parse_json

Json = dict[str, Any]

NAME = r"[\w-]+"
STEP = re.compile(rf"\[([0-9]+)\]|({NAME})")
SETTING = re.compile(rf"({NAME}(?:\.{NAME}|\[[0-9]{{1,9}}\])*)\s*[=:]\s*(.+)")
LONGEST_REPEATED = 100  # characters of a path, which each value below it repeats
HOW_TO_WRITE = "One on each line, as name = value. For a list, number them: name[0], name[1]."


class PairsField(forms.CharField):
    """Also takes JSON, which is what manuals give people to paste. Left empty, it is `{}`."""

    widget: Any = UnfoldAdminTextareaWidget({"class": "ac-json", "rows": 3, "spellcheck": "false"})

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, **options)

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict | list):
            return value
        if isinstance(value, dict) and (not value or _has_plain_names(value)):
            return "\n".join(f"{name} = {shown}" for name, shown in pairs_of(value))
        return json.dumps(value, ensure_ascii=False, indent=2)

    def to_python(self, value: Any) -> Any:
        text = normalize_newlines(super().to_python(value) or "")
        try:
            return parse_json(text) if text.startswith(("{", "[")) else _settings(text)
        except Invalid as error:
            raise forms.ValidationError(error.message.replace("The body", "This")) from error


def _has_plain_names(settings: Json) -> bool:
    return bool(settings) and all(re.fullmatch(NAME, name) for name in settings)


def pairs_of(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """No two objects give the same pairs: a name that could pass for a path is quoted."""
    if len(path) > LONGEST_REPEATED:
        yield path, shown_value(value)
    elif isinstance(value, dict) and (not path or _has_plain_names(value)):
        for name, inner in value.items():
            name = name if re.fullmatch(NAME, name) else json.dumps(name, ensure_ascii=False)
            yield from pairs_of(inner, f"{path}.{name}" if path else name)
    elif isinstance(value, list) and value:
        for at, item in enumerate(value):
            yield from pairs_of(item, f"{path}[{at}]")
    else:
        yield path, shown_value(value)


def _settings(text: str) -> Json:
    settings: Json = {}
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if not line:
            continue
        if not (setting := SETTING.fullmatch(line)):
            raise Invalid(f"Write line {number} as name = value.")
        *path, last = (name or int(at) for at, name in STEP.findall(setting[1]))
        if len(path) >= MAX_DEPTH:
            raise Invalid(TOO_DEEP)
        group: Any = settings
        for step in path:
            group = group.setdefault(step, {}) if _takes(group, step) else None
        if not _takes(group, last) or last in group:
            raise Invalid(f"Line {number} sets {setting[1]} a second time.")
        group[last] = typed_value(setting[2])
    return parse_json(json.dumps(_with_lists(settings)))


def _takes(group: Any, step: str | int) -> bool:
    """A group has names or numbers, never both."""
    return isinstance(group, dict) and type(next(iter(group), step)) is type(step)


def _with_lists(value: Any) -> Any:
    """The numbers only give the order, so a line may be deleted from the middle."""
    if not isinstance(value, dict):
        return value
    if isinstance(next(iter(value), None), int):
        return [_with_lists(value[at]) for at in sorted(value)]
    return {name: _with_lists(inner) for name, inner in value.items()}


def shown_value(value: Any) -> str:
    """Text is bare wherever it would be read back as it is."""
    if isinstance(value, str) and value and value.isprintable() and value == value.strip():
        with suppress(Invalid, TooLarge):
            if typed_value(value) == value:
                return value
    return json.dumps(value, ensure_ascii=False)


def typed_value(text: str) -> Any:
    """Bare words are text, and so is a `{{template}}`. What opens like JSON must be JSON."""
    try:
        return parse_json(text)
    except Invalid as error:
        if text[0] in '"[{' and not text.startswith("{{"):
            raise Invalid(f"{text} has a quote or a bracket out of place.") from error
        return {"True": True, "False": False}.get(text, text)
