"""One tool's schema: its arguments, and as much of what they refer to as there is room for."""

from collections import deque
from typing import NamedTuple

from core.text import storable
from providers.messages import Json
from providers.tools.openapi.keywords import describe
from providers.tools.openapi.schemas import Converted, Detail, Schemas, chars_in

MAX_SCHEMA_CHARS = 24_000
FRAME_CHARS = 120  # the root's own keywords

OUTLINE = Detail(depth=0, description_chars=0, choices=0)
DETAILS = (
    Detail(depth=8, description_chars=600, choices=300),
    Detail(depth=4, description_chars=160, choices=50),
    Detail(depth=1, description_chars=80, choices=20),
    Detail(depth=1, description_chars=0, choices=10),
    OUTLINE,
)


class Property(NamedTuple):
    schema: Json  # as the document has it
    description: str
    required: bool


def input_schema(properties: dict[str, Property], schemas: Schemas, is_open: bool) -> Json:
    for detail in DETAILS:
        draft = _Draft(schemas)
        # The required ones come first in the queue for room.
        queue = sorted(properties, key=lambda name: not properties[name].required)
        if is_whole := all(draft.add(name, properties[name], detail) for name in queue):
            break
    draft.fill_in_definitions()
    shown = {name: draft.properties[name] for name in properties if name in draft.properties}
    schema: Json = {"type": "object", "properties": shown}
    if required := [name for name in shown if properties[name].required]:
        schema["required"] = required
    if is_whole and not is_open:
        schema["additionalProperties"] = False
    return schema | ({"$defs": draft.definitions} if draft.definitions else {})


class _Draft:
    """A definition enters as an outline, so that no reference is ever left dangling."""

    def __init__(self, schemas: Schemas) -> None:
        self._schemas = schemas
        self._room = MAX_SCHEMA_CHARS - FRAME_CHARS
        self._outlined = deque[str]()
        self.properties: Json = {}
        self.definitions: Json = {}

    def add(self, name: str, wanted: Property, detail: Detail) -> bool:
        converted = self._schemas.converted(wanted.schema, detail)
        schema, chars = converted.schema, _key_chars(name) * (1 + wanted.required)
        if wanted.description and detail.description_chars:
            told = self._schemas.flat(wanted.schema) | {"description": wanted.description}
            description = storable(describe(told, detail.description_chars))
            schema = schema | {"description": description}
            chars += chars_in({"description": description})
        if fits := self._make_room(converted, chars):
            self.properties[name] = schema
        return fits

    def fill_in_definitions(self) -> None:
        """Those nearest to the arguments first."""
        while self._outlined:
            name = self._outlined.popleft()
            for detail in DETAILS[:-1]:
                converted = self._schemas.converted(self._schemas.definitions[name], detail)
                if self._make_room(converted, -self._outline(name).chars):
                    self.definitions[name] = converted.schema
                    break

    def _make_room(self, converted: Converted, more_chars: int) -> bool:
        chars = converted.chars + more_chars
        if chars > self._room:
            return False
        new = {
            each: self._outline(each) for each in converted.needs if each not in self.definitions
        }
        chars += sum(_key_chars(name) + outline.chars for name, outline in new.items())
        if chars > self._room:
            return False
        self._room -= chars
        self._outlined += new
        self.definitions |= {name: outline.schema for name, outline in new.items()}
        return True

    def _outline(self, name: str) -> Converted:
        return self._schemas.converted(self._schemas.definitions[name], OUTLINE)


def _key_chars(name: str) -> int:
    return len(f'"{name}": , ')
