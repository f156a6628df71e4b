"""A document's schemas as JSON Schema. Each is converted once, and shared by the tools."""

import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from core.text import storable_json
from providers.messages import Json
from providers.tools.openapi.document import Document, mapping, sequence, text
from providers.tools.openapi.keywords import describe, is_nullable, own_keywords, types_of
from providers.tools.openapi.names import Names

MAX_PARTS = 200  # of one allOf, with all that it inherits
MAX_REPEATED_CHOICES = 20

_UNIONS = ("anyOf", "oneOf")
_NESTING = {"$ref", "allOf", *_UNIONS, "properties", "additionalProperties", "items"}
_REMARKS = {"description", "title", "nullable", "x-nullable", "readOnly", "default", "example"}


class Detail(NamedTuple):
    depth: int
    description_chars: int
    choices: int


@dataclass(frozen=True, slots=True)
class Converted:
    schema: Json
    chars: int
    needs: tuple[str, ...]  # the definitions that it refers to


class Schemas:
    """Knows a schema by its identity, and holds on to it so that no other takes that over."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._flat: dict[int, tuple[Json, Json]] = {}
        self._converted: dict[tuple[int, Detail], Converted] = {}
        self._names = Names()
        self._name_of: dict[int, str] = {}
        self.definitions: dict[str, Json] = {}

    def flat(self, node: Any) -> Json:
        """A schema with its `$ref` and `allOf` merged into it, and its subschemas as they were."""
        node = mapping(node)
        if "$ref" not in node and "allOf" not in node:
            return node
        if id(node) not in self._flat:
            self._flat[id(node)] = node, self._merged(node)
        return self._flat[id(node)][1]

    def writable(self, flat: Json) -> Json:
        """The properties that a request may have."""
        properties = mapping(flat.get("properties")).items()
        return {name: each for name, each in properties if not self.flat(each).get("readOnly")}

    def converted(self, node: Json, detail: Detail) -> Converted:
        key = id(node), detail
        if key not in self._converted:
            flat, needs = self.flat(node), list[str]()
            self._flat[id(node)] = node, flat
            schema = storable_json(self._spelled_out(flat, detail, needs))
            self._converted[key] = Converted(schema, chars_in(schema), tuple(dict.fromkeys(needs)))
        return self._converted[key]

    def _merged(self, node: Json) -> Json:
        parts: list[Json] = []
        self._gather(node, parts, seen=set())
        ancestry = {id(part) for part in parts}
        merged: Json = {}
        properties: Json = {}
        for part in parts:
            merged |= part
            for name, schema in mapping(part.get("properties")).items():
                known = properties.get(name)
                properties[name] = {"allOf": [known, schema]} if known else schema
        merged["required"] = [name for part in parts for name in sequence(part.get("required"))]
        # A parent that lists its kinds would make this kind a choice among itself and its siblings.
        for union in _UNIONS:
            branches = [mapping(branch).get("$ref") for branch in sequence(merged.get(union))]
            if any(id(self._document.target(branch)) in ancestry for branch in branches):
                del merged[union]
        if properties:
            merged["properties"] = properties
        return {key: value for key, value in merged.items() if key not in ("$ref", "allOf")}

    def _gather(self, node: Json, parts: list[Json], seen: set[int]) -> None:
        if not node or id(node) in seen or len(seen) >= MAX_PARTS:
            return
        seen.add(id(node))
        for part in [self._document.target(node.get("$ref")), *sequence(node.get("allOf"))]:
            self._gather(mapping(part), parts, seen)
        parts.append(node)

    def _spelled_out(self, flat: Json, detail: Detail, needs: list[str]) -> Json:
        schema = own_keywords(flat, detail.description_chars, detail.choices)
        types = types_of(flat)
        if "array" in types:
            schema["items"] = {}  # OpenAI refuses an array without it
        if not detail.depth:
            return schema

        def inner(node: Any) -> Json:
            return self._inner(mapping(node), detail._replace(depth=detail.depth - 1), needs)

        if "array" in types and "prefixItems" not in flat:
            schema["items"] = inner(flat.get("items"))
        if properties := self.writable(flat):
            schema["properties"] = {name: inner(each) for name, each in properties.items()}
            if required := [name for name in required_by(flat) if name in properties]:
                schema["required"] = required
        if mapping(flat.get("additionalProperties")):
            schema["additionalProperties"] = inner(flat["additionalProperties"])
        # Never oneOf: its branches often overlap, and always do once their detail is left out.
        if any(branches := [inner(branch) for branch in branches_of(flat)]):
            takes_null = is_nullable(flat) or any(map(_is_null, _union(flat)))
            schema["anyOf"] = branches + [{"type": "null"}] * takes_null
        return schema

    def _inner(self, node: Json, detail: Detail, needs: list[str]) -> Json:
        """Whatever could lead back to itself, or is long to repeat, becomes a definition."""
        flat = self.flat(node)
        is_short = len(sequence(flat.get("enum"))) <= MAX_REPEATED_CHOICES
        if flat is node or (is_short and _NESTING.isdisjoint(flat)):
            return self._spelled_out(flat, detail, needs)
        needs.append(name := self._define(node))
        schema: Json = {"$ref": f"#/$defs/{name}"}
        if is_nullable(node):
            schema = {"anyOf": [schema, {"type": "null"}]}
        if detail.description_chars and (description := describe(node, detail.description_chars)):
            schema["description"] = description
        return schema

    def _define(self, node: Json) -> str:
        parts = [node, *map(mapping, sequence(node.get("allOf")))]
        references = [text(part["$ref"]) for part in parts if "$ref" in part]
        adds = {key for part in parts for key in part} - {"$ref", "allOf"} - _REMARKS
        if len(references) == 1 and not adds:
            node = self._document.target(references[0]) or node
        if id(node) not in self._name_of:
            wish = references[0].rpartition("/")[2] if references else "Merged"
            self._name_of[id(node)] = name = self._names.take(re.sub(r"%..|~.", "_", wish))
            self.definitions[name] = node
        return self._name_of[id(node)]


def branches_of(flat: Json) -> list[Any]:
    """Those that are more than a way to allow null."""
    return [branch for branch in _union(flat) if not _is_null(branch)]


def _union(flat: Json) -> list[Any]:
    return sequence(flat.get("oneOf")) or sequence(flat.get("anyOf"))


def _is_null(branch: Any) -> bool:
    return branch == {"nullable": True} or types_of(mapping(branch)) == ["null"]


def required_by(flat: Json) -> dict[str, None]:
    return dict.fromkeys(name for name in sequence(flat.get("required")) if isinstance(name, str))


def chars_in(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False))
