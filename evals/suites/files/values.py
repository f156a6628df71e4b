"""Text, lists and conversations, in the ways that people and other programs write them."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from core.errors import Invalid
from core.parsing import parse_json
from core.spreadsheets import as_text, cell
from evals.suites.files.records import Cell

VERBATIM = "json:"  # before a value that a plain cell would not keep as it is
NONE = ("none", "(none)", "no tools", "no agents")
NOT_ASKED = ("-", "–", "—", "n/a")  # noqa: RUF001
MAX_LITERAL_CHARS = 10_000

_SPEAKERS = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "gpt", "bot", "model"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function"), "tool"),
}


@dataclass
class Conversation:
    input: str | list[dict[str, str]]
    answer: str | None = None  # the assistant's last word, where it has it
    aside: list[Any] = field(default_factory=list)  # system messages and tool traffic


def unmarked(value: Any) -> Any:
    """Undoes what an export does to a cell. What was verbatim is no longer a `Cell`."""
    if not isinstance(value, Cell):
        return value
    if value.startswith(VERBATIM):
        with suppress(Invalid):
            return parse_json(value.removeprefix(VERBATIM))
    return Cell(value[1:]) if value[0] == "'" and cell(value[1:]) == value else value


def structured(value: Any) -> Any:
    """The list or object that a cell spells as JSON, or the list that pandas wrote there."""
    if isinstance(value, Cell) and value.startswith(("[", "{")):
        with suppress(Invalid):
            return parse_json(value)
        if value.startswith("[") and len(value) < MAX_LITERAL_CHARS:
            with suppress(Invalid, ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                return parse_json(json.dumps(ast.literal_eval(value)))
    return value


def text_in(value: Any) -> str:
    """An object of one key, such as {"text": …}, stands for its value."""
    while isinstance(value, dict) and len(value) == 1:
        (value,) = value.values()
    return str(as_text(value))


def labelled(values: dict[str, Any]) -> str:
    if len(values) == 1:
        return text_in(values)
    return "\n".join(f"{name}: {as_text(value)}" for name, value in values.items())


def names_in(value: Any, separators: str = ",;|\n") -> list[Any] | None:
    """None is "not asked", and an empty list is "none may be called"."""
    value = structured(value)
    if isinstance(value, list):
        return [each.get("name", each) if isinstance(each, dict) else each for each in value]
    text = text_in(value).strip()
    if text.lower() in NOT_ASKED:
        return None
    if text.lower() in NONE:
        return []
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    names = (name.strip().strip("\"'“”") for name in re.split(f"[{separators}]", text))
    return [name for name in names if name]


def phrases_in(value: Any) -> list[Any]:
    """A comma may be part of a phrase, and so may the word "none"."""
    if isinstance(value := structured(value), list):
        return value
    return [phrase.strip() for phrase in re.split(r"[;|\n]", text_in(value)) if phrase.strip()]


def conversation_in(value: Any) -> Conversation:
    match structured(value):
        case {"messages": list() as messages}:
            return _from_messages(messages)
        case [dict() as first, *_] as messages if first.keys() & {"role", "from", "text"}:
            return _from_messages(messages)
    if isinstance(value, list) and value and all(isinstance(each, str) for each in value):
        return _from_messages([{"content": each} for each in value])
    return Conversation(labelled(value) if isinstance(value, dict) else text_in(value))


def _from_messages(messages: list[Any]) -> Conversation:
    lines, aside = [], []
    for message in messages:
        role, text = _said_in(message)
        if role in ("user", "assistant") and text is not None:
            lines.append({"role": role, "text": text})
        else:
            aside.append(message)
    answer = lines.pop()["text"] if lines and lines[-1]["role"] == "assistant" else None
    if not lines and aside:  # many of OpenAI's evals ask their question in a system message
        return Conversation("\n\n".join(_said_in(each)[1] or "" for each in aside), answer)
    is_one_question = len(lines) == 1 and "text" not in messages[0]
    return Conversation(lines[0]["text"] if is_one_question else lines, answer, aside)


def _said_in(message: Any) -> tuple[str, str | None]:
    if not isinstance(message, dict):
        raise Invalid("Each message must be an object with a role and content.", field="input")
    speaker = str(message.get("role") or message.get("from") or "user")
    if speaker.lower() not in _SPEAKERS:
        raise Invalid(f"“{speaker}” is not user, assistant or system.", field="input")
    content = next((message[key] for key in ("content", "text", "value") if key in message), None)
    if isinstance(content, list):
        parts = [part.get("text") if isinstance(part, dict) else part for part in content]
        if not all(isinstance(part, str) for part in parts):
            raise Invalid("A case can hold only text, and a message has more.", field="input")
        content = "\n".join(map(str, parts))
    return _SPEAKERS[speaker.lower()], None if content is None else text_in(content)
