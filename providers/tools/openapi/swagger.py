"""The parts of Swagger 2.0 that OpenAPI 3 spells differently, in OpenAPI 3's spelling."""

from providers.messages import Json
from providers.tools.openapi.document import sequence, text
from providers.tools.openapi.operation import FORM, JSON, MULTIPART, essence

_STYLES = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}


def upgraded(root: Json, operation: Json, parameters: list[Json]) -> tuple[list[Json], Json]:
    """The parameters and the request body."""
    consumes = [text(each) for each in sequence(operation.get("consumes", root.get("consumes")))]
    bodies = [each for each in parameters if each.get("in") == "body"]
    fields = [each for each in parameters if each.get("in") == "formData"]
    others = [_parameter(each) for each in parameters if each.get("in") not in ("body", "formData")]
    if bodies:
        content = {media: {"schema": bodies[0].get("schema")} for media in consumes or [JSON]}
        return others, bodies[0] | {"content": content}
    return others, _form(fields, set(map(essence, consumes))) if fields else {}


def _parameter(parameter: Json) -> Json:
    return {"schema": parameter} | parameter | _encoding(parameter)


def _encoding(parameter: Json) -> Json:
    spelling = text(parameter.get("collectionFormat"))
    return {"style": _STYLES.get(spelling), "explode": spelling == "multi"}


def _form(fields: list[Json], consumes: set[str]) -> Json:
    has_file = any(field.get("type") == "file" for field in fields)
    media = MULTIPART if has_file or (MULTIPART in consumes and FORM not in consumes) else FORM
    named = {text(field.get("name")): field for field in fields}
    required = [name for name, field in named.items() if field.get("required") is True]
    form = {
        "schema": {"properties": named, "required": required},
        "encoding": {name: _encoding(field) for name, field in named.items()},
    }
    return {"required": bool(required), "content": {media: form}}
