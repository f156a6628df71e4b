"""The rules that the grammar is written in. Each finds its problems, and describes itself."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from knowledge.catalog.query.rejections import Problem, not_one_of, pointer
from providers.messages import Json


class Shape(Protocol):
    def problems(self, value: Any, path: str) -> Iterator[Problem]: ...

    def schema(self) -> Json:
        """Looser than `problems`: it has no references or conditions, which some models refuse."""


@dataclass(frozen=True)
class Text:
    description: str
    pattern: str = r"(?s).{1,500}"

    def problems(self, value: Any, path: str) -> Iterator[Problem]:
        if not (isinstance(value, str) and re.fullmatch(self.pattern, value)):
            code = "invalid_value" if isinstance(value, str) else "wrong_type"
            yield Problem(code, path, f"This must be {self.description}.")

    def schema(self) -> Json:
        return {"type": "string", "description": self.description}


@dataclass(frozen=True)
class Choice:
    options: Sequence[str]

    def problems(self, value: Any, path: str) -> Iterator[Problem]:
        if value not in self.options:
            key = path.rpartition("/")[2]
            yield not_one_of("invalid_value", path, key, value, "these texts", self.options)

    def schema(self) -> Json:
        return {"type": "string", "enum": list(self.options)}


@dataclass(frozen=True)
class Count:
    most: int

    def problems(self, value: Any, path: str) -> Iterator[Problem]:
        message = f"This must be a whole number from 1 to {self.most}."
        if type(value) is not int:
            yield Problem("wrong_type", path, message)
        elif not 1 <= value <= self.most:
            yield Problem("invalid_value" if value < 1 else "limit_exceeded", path, message)

    def schema(self) -> Json:
        return {"type": "integer", "minimum": 1, "maximum": self.most}


class Value:
    """Its field says what it must be."""

    def problems(self, value: Any, path: str) -> Iterator[Problem]:
        if value is None:
            message = 'Nothing equals null. Use the op "isNull" or "isNotNull".'
            yield Problem("invalid_value", path, message, ("isNull", "isNotNull"))

    def schema(self) -> Json:
        return {"anyOf": [{"type": kind} for kind in ("string", "integer", "boolean")]}


@dataclass(frozen=True)
class ListOf:
    item: Shape
    most: int
    least: int = 1

    def problems(self, value: Any, path: str) -> Iterator[Problem]:
        message = f"This must be a list of {self.least} to {self.most} items."
        if not isinstance(value, list):
            yield Problem("wrong_type", path, message)
        elif not self.least <= len(value) <= self.most:
            yield Problem("limit_exceeded" if value else "invalid_value", path, message)
        else:
            for index, item in enumerate(value):
                yield from self.item.problems(item, pointer(path, index))

    def schema(self) -> Json:
        return {"type": "array", "items": self.item.schema()}


@dataclass(frozen=True)
class Closed:
    """An object with these keys and no others. An optional key that is null is left out."""

    required: Mapping[str, Shape]
    optional: Mapping[str, Shape] = field(default_factory=dict)

    def problems(self, value: Any, path: str, tags: Sequence[str] = ()) -> Iterator[Problem]:
        shapes = {**self.required, **self.optional}
        if not isinstance(value, dict):
            yield Problem("wrong_type", path, "This must be an object.", tuple(shapes))
            return
        for key, item in value.items():
            at = pointer(path, key)
            if key not in shapes and key not in tags:
                yield not_one_of("unknown_key", at, "key", key, "the keys here", [*tags, *shapes])
            elif key in self.required or (key in self.optional and item is not None):
                yield from shapes[key].problems(item, at)
        for key, shape in self.required.items():
            if key not in value:
                yield _missing(path, key, shape.schema().get("enum", ()))

    def schema(self) -> Json:
        shapes = {**self.required, **self.optional}
        properties = {key: shape.schema() for key, shape in shapes.items()}
        return {"type": "object", "properties": properties, "required": list(self.required)}


@dataclass(frozen=True)
class Tagged:
    """An object whose `tag` says which of several it is."""

    tag: str
    variants: Mapping[str, "Closed | Tagged"]

    def problems(self, value: Any, path: str, tags: Sequence[str] = ()) -> Iterator[Problem]:
        names = list(self.variants)
        if not isinstance(value, dict):
            yield Problem("wrong_type", path, f'This must be an object with a "{self.tag}".')
        elif self.tag not in value:
            yield _missing(path, self.tag, names)
        elif value[self.tag] not in names:
            yield from Choice(names).problems(value[self.tag], pointer(path, self.tag))
        else:
            yield from self.variants[value[self.tag]].problems(value, path, [*tags, self.tag])

    def schema(self) -> Json:
        schemas = [variant.schema() for variant in self.variants.values()]
        properties = {self.tag: Choice(list(self.variants)).schema()}
        for schema in schemas:
            properties |= {k: v for k, v in schema["properties"].items() if k not in properties}
        always = [key for key in properties if all(key in each["required"] for each in schemas)]
        return {"type": "object", "properties": properties, "required": [self.tag, *always]}


@dataclass(frozen=True)
class TextOr:
    text: Text
    other: Closed

    def problems(self, value: Any, path: str) -> Iterator[Problem]:
        return (self.other if isinstance(value, dict) else self.text).problems(value, path)

    def schema(self) -> Json:
        return {"anyOf": [self.text.schema(), self.other.schema()]}


@dataclass(frozen=True)
class Again:
    """A shape that is described elsewhere, and may hold itself."""

    shape: Callable[[], Shape]
    description: str

    def problems(self, value: Any, path: str) -> Iterator[Problem]:
        return self.shape().problems(value, path)

    def schema(self) -> Json:
        return {"type": "object", "description": self.description}


def _missing(path: str, key: str, choices: Sequence[str]) -> Problem:
    message = f'The key "{key}" is required.'
    return Problem("missing_key", pointer(path, key), message, tuple(choices))
