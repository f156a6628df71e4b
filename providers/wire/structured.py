"""Rewrites a JSON Schema into the part of the language that a vendor can enforce.

Only its shape is kept. Bounds and patterns are left for whoever validates the answer.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Any

from providers.messages import Json

DEFS = "#/$defs/"
NULL = {"type": "null"}

# A schema with one of these would be given another shape by leaving it out.
_SHAPING = {"allOf", "if", "prefixItems", "patternProperties", "dependentSchemas"}


class _Unenforceable(Exception):
    pass


def for_openai(schema: Json) -> Json | None:
    """Strict mode has no optional fields, so those become nullable. None if it cannot be."""
    rewriting = _Rewriting(all_required=True)
    strict = rewriting.whole(schema)
    within = rewriting.properties <= 5000 and rewriting.depth <= 10 and rewriting.choices <= 1000
    return strict if within else None


def for_anthropic(schema: Json) -> Json | None:
    rewriting = _Rewriting(all_required=False)
    strict = rewriting.whole(schema)
    within = rewriting.optional <= 24 and rewriting.unions <= 16
    return strict if within and not rewriting.is_recursive() else None


@dataclass
class _Rewriting:
    """Counts what the vendors set limits to, as it goes."""

    all_required: bool
    properties: int = 0
    optional: int = 0
    unions: int = 0
    choices: int = 0
    depth: int = 0
    references: dict[str, list[str]] = field(default_factory=dict)  # of each definition

    def whole(self, schema: Json) -> Json | None:
        try:
            strict = self._part({**schema, "type": "object"}, "#", 1)
            defs = {
                name: self._part(part, DEFS + name, 1)
                for name, part in schema.get("$defs", {}).items()
            }
        except (_Unenforceable, TypeError, AttributeError):  # plain SQL can store any object
            return None
        known = {"#", *(DEFS + name for name in defs)}
        if not all(known.issuperset(targets) for targets in self.references.values()):
            return None
        return strict | ({"$defs": defs} if defs else {})

    def is_recursive(self) -> bool:
        try:
            TopologicalSorter(self.references).prepare()
        except CycleError:
            return True
        return False

    def _part(self, schema: Any, owner: str, depth: int) -> Json:
        if not isinstance(schema, dict) or _SHAPING & schema.keys():
            raise _Unenforceable
        if "$ref" in schema:  # OpenAI takes no keyword beside it
            self.references.setdefault(owner, []).append(schema["$ref"])
            if "properties" in schema:
                raise _Unenforceable
            return {"$ref": schema["$ref"]}
        told = {"description": schema["description"]} if "description" in schema else {}
        if branches := schema.get("anyOf") or schema.get("oneOf"):
            if "properties" in schema:
                raise _Unenforceable
            self.unions += 1
            return {"anyOf": [self._part(branch, owner, depth) for branch in branches], **told}
        if choices := [schema["const"]] if "const" in schema else schema.get("enum"):
            self.choices += len(choices)
            return {"type": _one_or_all(list(_types_of(choices))), "enum": choices, **told}
        if not (types := _listed(schema.get("type", []))):
            raise _Unenforceable
        self.unions += len(types) > 1
        strict = {"type": schema["type"], **told}
        if "array" in types:
            strict["items"] = self._part(schema.get("items"), owner, depth)
        return strict | (self._fields(schema, owner, depth) if "object" in types else {})

    def _fields(self, schema: Json, owner: str, depth: int) -> Json:
        parts, required = schema.get("properties"), schema.get("required", [])
        if not parts or schema.get("additionalProperties", False) is not False:
            raise _Unenforceable  # a map, which would be forced to be empty
        if not set(required) <= parts.keys():
            raise _Unenforceable
        self.properties += len(parts)
        self.optional += len(parts) - len(required)
        self.depth = max(self.depth, depth)
        strict = {name: self._part(part, owner, depth + 1) for name, part in parts.items()}
        if self.all_required:
            strict |= {name: _nullable(strict[name]) for name in parts.keys() - set(required)}
            required = list(parts)
        return {"properties": strict, "required": required, "additionalProperties": False}


def _nullable(schema: Json) -> Json:
    if NULL in schema.get("anyOf", ()) or "null" in _listed(schema.get("type", [])):
        return schema
    return {"anyOf": [schema, NULL]}


def _types_of(choices: list[Any]) -> Iterator[str]:
    names = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
    for kind in dict.fromkeys(map(type, choices)):
        if kind not in names:
            raise _Unenforceable
        yield names[kind]


def _listed(types: str | list[str]) -> list[str]:
    return [types] if isinstance(types, str) else types


def _one_or_all(types: list[str]) -> str | list[str]:
    return types[0] if len(types) == 1 else types
