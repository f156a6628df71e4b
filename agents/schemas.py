"""Reads an agent's document as JSON Schema tools write it, pydantic among them."""

from typing import Any
from urllib.parse import unquote

from agents.document import AgentDocument, ContractKeys
from core.errors import Invalid
from core.parsing import parse_as
from providers.messages import Json

# These say something about the file, and nothing about the agent.
ANNOTATIONS = {"$schema", "$id", "$comment", "examples", "deprecated"}
CONTRACT_KEYS = {field.alias or name for name, field in ContractKeys.model_fields.items()}


def parse_document(value: Any) -> AgentDocument:
    if isinstance(value, dict):
        value = {key: item for key, item in with_root(value).items() if key not in ANNOTATIONS}
    return parse_as(AgentDocument, value)


def with_root(schema: Json) -> Json:
    """A recursive class is a `$ref` to one of its own `$defs`, whose keys this brings up."""
    if "$ref" not in schema:
        return schema
    reference, definitions = schema["$ref"], schema.get("$defs")
    name = unquote(str(reference)).removeprefix("#/$defs/")
    if not isinstance(definitions, dict) or not isinstance(root := definitions.get(name), dict):
        raise Invalid(f"“{reference}” is not an object among the $defs.", field="$ref")
    beside = {key: value for key, value in schema.items() if key != "$ref"}
    # The prompt and the agent's other keys are no part of a nested answer's shape.
    shape = {key: value for key, value in root.items() if key in CONTRACT_KEYS}
    return root | beside | {"$defs": definitions | {name: shape}}
