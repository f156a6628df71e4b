"""Holds a model's arguments to a tool's schema, which a server wrote and nobody has vetted."""

import json
import logging
import re
from functools import partial
from itertools import islice
from typing import Any

from core.errors import Invalid
from providers.messages import Json
from providers.tools.tool import Tool

logger = logging.getLogger(__name__)

CHECK_SECONDS = 1
MAX_MISTAKES_SHOWN = 5

# Without these, the work is no more than the schema's size times the arguments'.
_MAY_RUN_LONG = re.compile(r'"(pattern|unevaluated|\$ref|\$dynamicRef|\$recursiveRef)')


def mistakes_in(values: Json, tool: Tool) -> list[str]:
    """Raises Invalid if the check takes too long."""
    from jsonschema.validators import Draft202012Validator, validator_for  # slow to load

    try:
        dialect = validator_for(tool.input_schema, default=Draft202012Validator)
        found = _validator(dialect, tool.input_schema).iter_errors(values)
        if errors := list(islice(found, MAX_MISTAKES_SHOWN)):
            dialect.check_schema(tool.input_schema)
    except TimeoutError:
        raise Invalid(
            f"Checking the arguments against the tool's schema took over {CHECK_SECONDS} second, "
            "so the tool was not run."
        ) from None
    except Exception:  # a broken schema fails in many ways, and none is the model's mistake
        logger.warning("The schema of the tool %r cannot check its arguments", tool.name)
        return []
    return [f"{error.json_path}: {error.message}" for error in errors]


def _validator(dialect: Any, schema: Json) -> Any:
    from referencing import Registry

    from core.json_schema.validator import timed_validator

    text = json.dumps(schema)
    if not _MAY_RUN_LONG.search(text):
        # With a registry of its own, the validator never fetches a remote $ref.
        return dialect(schema, registry=Registry())
    tame = partial(_on_the_clock, has_keyed_patterns='"patternProperties"' in text)
    return timed_validator(json.loads(text, object_hook=tame), CHECK_SECONDS, dialect, formats=None)


def _on_the_clock(part: Json, has_keyed_patterns: bool) -> Json:
    """Drops what would hand the work back to the library's own keywords, which have no deadline."""
    if isinstance(part.get("$schema"), str):
        del part["$schema"]
    if has_keyed_patterns:
        part.pop("unevaluatedProperties", None)
    return part
