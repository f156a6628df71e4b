"""Everything that can be asked of a source. REST, an agent's tools and /mcp only translate it."""

import json
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from channels.db import DatabaseSyncToAsync
from django.utils import timezone
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from core.errors import Forbidden, Invalid
from core.parsing import mistakes_of, parse_json
from knowledge.catalog.query.rejections import Problem, Rejected, not_one_of, pointer
from knowledge.catalog.records.watermarks import WriteNotSeen, may_wait
from knowledge.catalog.scope import Scope
from providers.messages import Json

_CODES = {"missing": "missing_key", "extra_forbidden": "unknown_key"}
# A query may take seconds, so it does not use the threads that every turn needs.
_threads = ThreadPoolExecutor(3, thread_name_prefix="catalog")
# Nor may those that wait for a write, with no connection, keep other queries waiting.
_waiting_threads = ThreadPoolExecutor(8, thread_name_prefix="catalog-wait")


class Arguments(BaseModel):
    """Its keys are written in camel case."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", alias_generator=to_camel, defer_build=True
    )


Given = TypeVar("Given", bound=Arguments)


@dataclass(frozen=True)
class Operation:
    name: str
    description: str
    arguments: type[Arguments]
    function: Callable[[Scope, Any], Json]
    writes: bool = False
    is_offered: Callable[[Scope], bool] = lambda scope: True  # as a tool

    @cached_property
    def input_schema(self) -> Json:
        """It has no references, so that it can stand inside another schema."""
        schema = self.arguments.model_json_schema()
        return dict(_inlined(schema, schema.pop("$defs", {})))

    def schema_among(self, sources: Sequence[str]) -> Json:
        """As a tool, whose `source` may be left out if there is no choice."""
        schema = self.input_schema
        source = {"type": "string", "enum": list(sources)}
        return schema | {
            "properties": {"source": source, **schema["properties"]},
            "required": [*["source"] * (len(sources) > 1), *schema.get("required", ())],
        }

    async def call(self, scope: Scope, arguments: Any) -> Json:
        """`perform`, for async code."""
        threads = _waiting_threads if may_wait(arguments) else _threads
        visit = DatabaseSyncToAsync(self.perform, thread_sensitive=False, executor=threads)
        answer: Json = await visit(scope, arguments)
        return answer

    def perform(self, scope: Scope, arguments: Any) -> Json:
        """A rejection is an answer, and so is a wait that ran out. Any other failure is raised."""
        if scope.has_expired(timezone.now()):
            raise Forbidden("The scope has expired.", code="scope_expired")
        if self.writes:
            scope.caller.require_more_than_reading()
        if self.writes and scope.use.is_rehearsal:
            raise Forbidden("An eval or a replay writes and publishes nothing.", code="rehearsal")
        try:
            return self.function(scope, self._parsed(scope, parse_json(json.dumps(arguments))))
        except (Rejected, WriteNotSeen) as refusal:
            return refusal.as_answer()

    def _parsed(self, scope: Scope, given: Any) -> Arguments:
        if not isinstance(given, dict):
            raise Rejected(Problem("wrong_type", "", "The arguments must be an object."))
        own = scope.source.name
        if (named := given.pop("source", own)) not in (own, None):
            raise Rejected(not_one_of("unknown_source", "/source", "source", named, "these", [own]))
        try:
            return self.arguments.model_validate(given)
        except ValidationError as error:
            raise Rejected(*map(self._problem, mistakes_of(error))) from None

    def _problem(self, error: Any) -> Problem:
        code = _CODES.get(error["type"], "invalid_value")
        path = "".join(pointer("", key) for key in error["loc"])
        if code == "unknown_key" and len(error["loc"]) == 1:
            keys = self.input_schema["properties"]
            return not_one_of(code, path, "key", error["loc"][0], "the arguments", keys)
        return Problem(code, path, f"{error['msg'].removeprefix('Value error, ').rstrip('.')}.")


def chosen_source(named: object, sources: Collection[str], field: str = "source") -> str:
    if named is None and len(sources) == 1:
        return min(sources)
    if not isinstance(named, str) or named not in sources:
        message = f"Name one of your sources: {', '.join(sources) or 'you have none'}."
        raise Invalid(message, code="unknown_source", field=field)
    return named


def _inlined(node: Any, definitions: Json) -> Any:
    if isinstance(node, list):
        return [_inlined(item, definitions) for item in node]
    if not isinstance(node, dict):
        return node
    target = definitions[node["$ref"].rpartition("/")[2]] if "$ref" in node else {}
    return {
        key: _inlined(item, definitions)
        for key, item in (target | node).items()
        if not (key in ("$ref", "title") and isinstance(item, str))
    }


OPERATIONS: dict[str, Operation] = {}


def operation(
    arguments: type[Given],
    *,
    writes: bool = False,
    is_offered: Callable[[Scope], bool] = lambda scope: True,
) -> Callable[[Callable[[Scope, Given], Json]], Callable[[Scope, Given], Json]]:
    """Registers a function under its own name. Its docstring is what a model reads."""

    def register(function: Callable[[Scope, Given], Json]) -> Callable[[Scope, Given], Json]:
        name, description = function.__name__, " ".join((function.__doc__ or "").split())
        OPERATIONS[name] = Operation(name, description, arguments, function, writes, is_offered)
        return function

    return register
