"""What is wrong with a document, and where."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from core.errors import AppError, Invalid
from core.parsing import key_path
from core.written import Written

MAX_PROBLEMS = 10

_WORDING = {
    "extra_forbidden": "Unknown key.",
    "missing": "This key is required.",
    "model_type": "This must be an object of keys and values.",
    "string_type": "This must be text.",
    "list_type": "This must be a list.",
    "int_type": "This must be a whole number.",
    "float_type": "This must be a number.",
    "bool_type": "This must be true or false.",
}
# What other tools call the same thing.
_CALLED_HERE = {
    **dict.fromkeys(["depends_on", "after", "requires"], "needs"),
    **dict.fromkeys(["when", "condition"], "if"),
    **dict.fromkeys(["prompt", "message", "with", "args", "arguments", "body"], "input"),
    "loop": "for_each",
    "retry": "retries",
    "timeout": "timeout_seconds",
}


@dataclass(frozen=True, slots=True)
class Problem:
    field: str
    message: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.field}: {self.reason}" if self.field else self.reason

    @property
    def reason(self) -> str:
        return f"{self.message} (line {self.line})" if self.line else self.message

    @classmethod
    def of(cls, error: AppError, within: str = "") -> "Problem":
        return cls(below(within, error.field or ""), error.reason)


def below(*paths: str) -> str:
    return ".".join(filter(None, paths)).replace(".[", "[")


def problems_of(error: ValidationError, within: str = "") -> Iterator[Problem]:
    for each in error.errors():
        message = _WORDING.get(each["type"]) or each["msg"].removeprefix("Value error, ")
        yield Problem(below(within, key_path(each["loc"])), f"{message.rstrip('.')}.")


def unknown_keys(written: Iterable[str], known: Sequence[str], within: str = "") -> list[Problem]:
    strangers = [key for key in written if key not in known][:MAX_PROBLEMS]
    return [Problem(below(within, key), f"Unknown key.{hint(key, known)}") for key in strangers]


def hint(word: str, known: Iterable[str]) -> str:
    known, word = list(known), word[:100].lower()
    close = [meant] if (meant := _CALLED_HERE.get(word)) in known else []
    close = close or get_close_matches(word, known, n=1, cutoff=0.7)
    return f" Did you mean “{close[0]}”?" if close else ""


def with_lines(problems: Sequence[Problem], source: Any) -> list[Problem]:
    shown = problems[:MAX_PROBLEMS]
    if not isinstance(source, Written):
        return list(shown)
    return [replace(each, line=each.line or source.line_of(each.field)) for each in shown]


def refuse_any(problems: Sequence[Problem], source: Any) -> None:
    if problems:
        first, *others = with_lines(problems, source)
        raise Invalid(" ".join([first.reason, *map(str, others)]), field=first.field or None)
