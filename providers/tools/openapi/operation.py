"""What is kept of a document: for each operation, its tool and where each argument goes."""

from dataclasses import dataclass
from enum import StrEnum

from providers.messages import Json

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"


class Place(StrEnum):
    """In the order in which they keep a name that clashes."""

    PATH = "path"
    QUERY = "query"
    HEADER = "header"
    FIELD = "field"  # one property of the body
    BODY = "body"


@dataclass(frozen=True, slots=True)
class Slot:
    place: Place
    name: str  # as the service knows it
    style: str = "form"  # one of OpenAPI's, or "tabDelimited", or "json"
    explode: bool = True
    is_file: bool = False


@dataclass(frozen=True, slots=True)
class Operation:
    name: str
    description: str
    input_schema: Json
    method: str
    servers: tuple[str, ...]  # addresses, which may be relative
    path: str
    slots: dict[str, Slot]  # by the name of the argument
    media_type: str  # of the body; empty if it takes none
    needs_body: bool  # even an empty one
    takes_other_fields: bool

    @property
    def is_read_only(self) -> bool:
        return self.method in ("GET", "HEAD")


def essence(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def is_json(media_type: str) -> bool:
    return essence(media_type).endswith(("/json", "+json"))


def header_key(name: str) -> str:
    """Many servers read an underscore as a hyphen."""
    return name.lower().replace("_", "-")
