"""What a model is shown and what it says, in no vendor's format.

Runs store these as JSON, so a field may be added with a default but never renamed.
"""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Field

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Text:
    text: str
    # Only the wire format that wrote a `vendor` value reads it, and replays it unchanged.
    vendor: Json = field(default_factory=dict)
    kind: Literal["text"] = "text"


@dataclass(frozen=True, slots=True)
class PrivateText(Text):
    """Text that the model is shown, but that is left out of traces."""


@dataclass(frozen=True, slots=True)
class Image:
    """In a user's message. Only its `reference` is stored, and whoever made that loads it."""

    reference: str
    media_type: str
    base64: Annotated[str, Field(exclude=True)] = field(default="", repr=False)
    kind: Literal["image"] = "image"

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


NO_IMAGE = Text("[An image is attached here, but you cannot see it.]")


@dataclass(frozen=True, slots=True)
class Reasoning:
    text: str
    vendor: Json = field(default_factory=dict)
    kind: Literal["reasoning"] = "reasoning"


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # as the model wrote them, which may not be JSON
    vendor: Json = field(default_factory=dict)
    kind: Literal["tool_call"] = "tool_call"


@dataclass(frozen=True, slots=True)
class ToolResult:
    call_id: str
    content: str
    is_error: bool = False
    kind: Literal["tool_result"] = "tool_result"


Part = Annotated[Text | Image | Reasoning | ToolCall | ToolResult, Field(discriminator="kind")]


@dataclass(frozen=True, slots=True)
class Message:
    """A `tool` message follows an assistant's calls, and holds one result for each."""

    role: Literal["user", "assistant", "tool"]
    parts: tuple[Part, ...]

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if isinstance(part, Text))

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]


@dataclass(frozen=True, slots=True)
class ToolSchema:
    """A tool as the model sees it."""

    name: str
    description: str
    input_schema: Json
