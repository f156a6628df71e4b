"""Which JSON Schemas may be a contract."""

import json
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any
from urllib.parse import unquote

from core.errors import Invalid
from core.json_schema.patterns import MAX_UNROLLED_CHARS, require_compilable, unrolled_length
from providers.messages import Json

MAX_BYTES = 64 * 1024
MAX_DEPTH = 20

Path = tuple[str, ...]

_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_LISTED = ("allOf", "anyOf", "oneOf", "prefixItems")
_SINGLE = (
    *("items", "contains", "additionalProperties", "propertyNames", "not", "if", "then", "else"),
    *("unevaluatedItems", "unevaluatedProperties", "contentSchema"),
)
_SAME_VALUE = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas"}
# These would change what a `$ref` means, or which dialect applies.
_REFUSED = ("$id", "$schema", "$anchor", "$dynamicAnchor", "$dynamicRef", "$recursiveRef")


def check_contract(schema: Json) -> None:
    """Raises Invalid, naming the key at fault."""
    if (size := len(json.dumps(schema, ensure_ascii=False).encode())) > MAX_BYTES:
        problem = f"A contract may be {MAX_BYTES >> 10} KiB of JSON, and this is {size:,} bytes."
        raise Invalid(problem, field="properties")
    parts = dict(_parts(schema))
    _require_json_schema(schema)
    for name in schema.get("required", []):
        if name not in schema.get("properties", {}):
            raise Invalid(f"“{name}” is not among the properties.", field="required")
    _check_references(parts)
    _check_patterns({path: part for path, part in parts.items() if isinstance(part, dict)})


def path_of(reference: str) -> Path:
    steps = unquote(reference).split("/")[1:]
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in steps)


def _parts(schema: Any, path: Path = (), depth: int = 0) -> Iterator[tuple[Path, Any]]:
    if depth > MAX_DEPTH:
        raise _fault(path, f"A contract may be nested {MAX_DEPTH} deep.")
    yield path, schema
    for steps, child in _children(schema):
        yield from _parts(child, (*path, *steps), depth + 1)


def _children(schema: Any) -> Iterator[tuple[Path, Any]]:
    for keyword, held in schema.items() if isinstance(schema, dict) else ():
        if keyword in _BY_NAME and isinstance(held, dict):
            yield from (((keyword, name), child) for name, child in held.items())
        elif keyword in _LISTED and isinstance(held, list):
            yield from (((keyword, str(at)), child) for at, child in enumerate(held))
        elif keyword in _SINGLE:
            yield (keyword,), held


def _require_json_schema(schema: Json) -> None:
    from jsonschema import Draft202012Validator, FormatChecker, SchemaError  # slow to load

    try:
        # With no formats, or it would compile each pattern before its size is known.
        Draft202012Validator.check_schema(schema, format_checker=FormatChecker(()))
    except SchemaError as error:
        raise _fault(error.path, f"This is not JSON Schema: {error.message[:300]}.") from None


def _check_references(parts: dict[Path, Any]) -> None:
    same_value: dict[Path, list[Path]] = {}
    for path, part in parts.items():
        if not isinstance(part, dict):
            continue
        for keyword in _REFUSED:
            if keyword in part:
                raise _fault((*path, keyword), "A contract does not take this keyword.")
        same_value[path] = [(*path, *at) for at, _ in _children(part) if at[0] in _SAME_VALUE]
        if (reference := part.get("$ref")) is not None:
            if reference.split("/")[0] != "#" or path_of(reference) not in parts:
                problem = f"“{reference}” is no schema in this contract, such as “#/$defs/Name”."
                raise _fault((*path, "$ref"), problem)
            same_value[path].append(path_of(reference))
    try:
        TopologicalSorter(same_value).prepare()
    except CycleError as error:
        path = next(path for path in error.args[1] if "$ref" in parts[path])
        raise _fault((*path, "$ref"), "This leads back to itself, and so never ends.") from None


def _check_patterns(parts: dict[Path, Json]) -> None:
    keyed = [(path, key) for path in parts for key in parts[path].get("patternProperties", ())]
    found = [((*path, "patternProperties"), key) for path, key in keyed]
    for path, part in parts.items():
        if "pattern" in part:
            found.append(((*path, "pattern"), part["pattern"]))
        if keyed and "unevaluatedProperties" in part:  # it would match them with no time limit
            problem = "A contract with patternProperties does not take this keyword."
            raise _fault((*path, "unevaluatedProperties"), problem)
    length = 0
    for path, pattern in found:
        try:
            if (length := length + unrolled_length(pattern)) > MAX_UNROLLED_CHARS:
                raise ValueError("the contract's patterns repeat too much; use minLength")
            require_compilable(pattern)
        except (ValueError, RecursionError) as error:
            raise _fault(path, f"This pattern cannot be used: {error}.") from None


def _fault(path: Iterable[object], problem: str) -> Invalid:
    return Invalid(problem, field=".".join(map(str, path)) or "properties")
