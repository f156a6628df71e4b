"""Fills the `{{ }}` in a value. A template is cut up before any value is read, so none is
expanded twice. Each function raises MissingValue, WrongValue or TooLarge, which no retry mends.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

from agents.workflows.expressions.parsing import parse_placeholder
from agents.workflows.expressions.tree import (
    Expression,
    Reference,
    Scope,
    WrongValue,
    references_of,
    sort_of,
    value_of,
)
from core.errors import TooLarge

MAX_FILLED_CHARACTERS = 32 << 20

Keys = tuple[str | int, ...]

_PRINTABLE_ASCII = "".join(map(chr, range(0x20, 0x7F)))


def render(template: Any, scope: Scope) -> Any:
    """Any JSON value. A placeholder that stands alone keeps its type. Keys are left as written."""
    return _Filling(scope).value(template)


def render_text(template: Any, scope: Scope) -> str:
    return as_text(render(template, scope))


def render_list(template: Any, scope: Scope) -> list[Any]:
    items = render(template, scope)
    if not isinstance(items, list):
        raise WrongValue(f"{template} is {sort_of(items)}, where a list is needed.")
    return items


def render_url(template: str, scope: Scope) -> str:
    """Each value is percent-encoded, unless it stands alone and so is the whole address."""
    if stands_alone(template):
        return render_text(template, scope)
    filling = _Filling(scope)
    url = filling.text(template, lambda value: quote(as_text(value), safe=""))
    # No encoding keeps a server from reading such a segment as another path.
    blank = filling.text(template, lambda value: "x")
    for segment, written in zip(_segments(url), _segments(blank), strict=True):
        if segment != written and segment in ("", ".", ".."):
            raise WrongValue(f"A value would make “{segment}” a segment of the path of {template}.")
    return url


def render_header(template: Any, scope: Scope) -> str:
    """Line breaks, and all else that a header cannot hold, are percent-encoded."""
    return quote(render_text(template, scope).strip(), safe=_PRINTABLE_ASCII)


def render_json(template: str, scope: Scope) -> str:
    """For JSON written as text: a value is escaped between quotation marks, and is JSON outside."""
    filling, is_quoted, pieces = _Filling(scope), False, []
    for part in parts_of(template):
        if isinstance(part, str):
            is_quoted ^= re.sub(r"\\.", "", part).count('"') % 2 == 1
            pieces.append(part)
        else:
            value = filling.read(part)
            pieces.append(_json(as_text(value))[1:-1] if is_quoted else _json(value))
    return "".join(pieces)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else _json(value)


def has_placeholder(text: str) -> bool:
    return "{{" in text


def stands_alone(text: str) -> bool:
    """Whether it is one placeholder and nothing else, and so may turn out to be of any type."""
    return _lone_placeholder(parts_of(text)) is not None


def parts_of(text: str) -> list[str | Expression]:
    """Raises BadExpression."""
    parts: list[str | Expression] = []
    end = 0
    while (start := text.find("{{", end)) >= 0:
        parts.append(text[end:start])
        expression, end = parse_placeholder(text, start + 2)
        parts.append(expression)
    return [part for part in [*parts, text[end:]] if part != ""]


def texts_in(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, str]]:
    if isinstance(value, str):
        yield keys, value
    elif isinstance(value, Mapping | list):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from texts_in(item, (*keys, key))


def references_in(template: Any) -> list[Reference]:
    return [
        reference
        for _, text in texts_in(template)
        for part in parts_of(text)
        if not isinstance(part, str)
        for reference in references_of(part)
    ]


class _Filling:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.room = MAX_FILLED_CHARACTERS

    def value(self, template: Any) -> Any:
        match template:
            case str() if lone := _lone_placeholder(parts_of(template)):
                return self.read(lone)
            case str():
                return self.text(template, as_text)
            case list():
                return [self.value(item) for item in template]
            case Mapping():
                return {key: self.value(item) for key, item in template.items()}
        return template

    def text(self, template: str, escape: Callable[[Any], str]) -> str:
        parts = parts_of(template)
        return "".join(part if isinstance(part, str) else escape(self.read(part)) for part in parts)

    def read(self, expression: Expression) -> Any:
        value = value_of(expression, self.scope)
        self.room -= len(as_text(value))
        if self.room < 0:
            raise TooLarge(f"A template may take in at most {MAX_FILLED_CHARACTERS:,} characters.")
        return value


def _lone_placeholder(parts: list[str | Expression]) -> Expression | None:
    # A YAML block ends in a line break that its writer never meant.
    match parts:
        case [only] | [only, "\n"] if not isinstance(only, str):
            return only
    return None


def _segments(url: str) -> list[str]:
    return re.split("[?#]", url, maxsplit=1)[0].split("/")


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
