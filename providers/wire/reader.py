"""Builds one reply out of a stream's events."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from core.text import storable, storable_json
from providers import errors
from providers.calls import Connection, ReasoningDelta, TextDelta, Usage
from providers.messages import Json, Message, Part, Reasoning, Text, ToolCall

Delta = TextDelta | ReasoningDelta
Stop = Literal["end", "max_tokens", "refusal"]


@dataclass(slots=True)
class Draft:
    """A part that is still arriving. A tool call's text is its arguments."""

    kind: Literal["text", "reasoning", "tool_call"]
    id: str = ""
    name: str = ""
    vendor: Json = field(default_factory=dict)
    pieces: list[str] = field(default_factory=list)
    half_character: str = ""

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def add(self, piece: str) -> Sequence[Delta]:
        """Appends `piece`, and returns what there is to show for it."""
        if self.half_character or not piece.isascii():
            piece = self._whole_characters(piece)
        if not (piece := storable(piece)):
            return ()
        self.pieces.append(piece)
        if self.kind == "text":
            return (TextDelta(piece),)
        return (ReasoningDelta(piece),) if self.kind == "reasoning" else ()

    def _whole_characters(self, piece: str) -> str:
        """Servers written in UTF-16 languages may split a surrogate pair between two events."""
        piece, self.half_character = self.half_character + piece, ""
        if "\ud800" <= piece[-1:] <= "\udbff":
            piece, self.half_character = piece[:-1], piece[-1]
        return piece.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


class Reader(ABC):
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.drafts: list[Draft] = []
        self.usage = Usage()  # a count that the provider has not given is 0
        self.stop: Stop | None = None
        self.begun = False  # an event has come that was not an error
        self.ended = False  # the stream's last event has come

    @abstractmethod
    def read(self, event: Json) -> Sequence[Delta]:
        """Takes in one event, and returns what there is to show. Raises if it is an error."""

    def begin(self, draft: Draft) -> Draft:
        self.drafts.append(draft)
        return draft

    def received(self) -> list[str]:
        return [draft.name + draft.text for draft in self.drafts]

    def finish(self) -> tuple[Message, Stop]:
        # A stream that is closed early raises nothing, so only a stop reason proves it whole.
        if self.stop is None:
            raise errors.cut_short(self.connection)
        parts: list[Part] = []
        call_ids = {""}
        for draft in self.drafts:
            text, vendor = draft.text, storable_json(draft.vendor)
            if draft.kind == "text" and text:
                parts.append(Text(text, vendor))
            elif draft.kind == "reasoning" and (text or vendor):
                parts.append(Reasoning(text, vendor))
            elif draft.kind == "tool_call" and self.stop == "end":  # else it may be half written
                call_id = storable(draft.id)
                if call_id in call_ids:
                    call_id = f"call_{secrets.token_hex(12)}"
                call_ids.add(call_id)
                parts.append(ToolCall(call_id, storable(draft.name), text.strip() or "{}", vendor))
        return Message("assistant", tuple(parts)), self.stop


def count(counts: Any, *path: str) -> int:
    """A token count. Servers leave out, or send null for, those that they do not keep."""
    for key in path:
        counts = (counts or {}).get(key)
    return max(0, int(counts or 0))


def openai_usage(usage: Json, input_name: str, output_name: str) -> Usage:
    """Both of OpenAI's formats count alike, under different names."""
    input_tokens = count(usage, input_name)
    cached = min(count(usage, f"{input_name}_details", "cached_tokens"), input_tokens)
    written = count(usage, f"{input_name}_details", "cache_write_tokens")
    return Usage(
        input_tokens=input_tokens,
        # Gemini counts reasoning in the total alone.
        output_tokens=max(count(usage, output_name), count(usage, "total_tokens") - input_tokens),
        cache_read_tokens=cached,
        cache_write_tokens=min(written, input_tokens - cached),
        reasoning_tokens=count(usage, f"{output_name}_details", "reasoning_tokens"),
    )
