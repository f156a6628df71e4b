"""Why a query is refused, said so that one round repairs it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from core.errors import Invalid

MAX_PROBLEMS = 50
MAX_ALTERNATIVES = 200
ALTERNATIVES_IN_A_MESSAGE = 20
LONGEST_ECHO = 130


@dataclass(frozen=True, slots=True)
class Problem:
    code: str
    path: str  # a JSON Pointer
    message: str
    alternatives: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "path": self.path,
            "message": self.message,
            "alternatives": list(self.alternatives),
        }


class Rejected(Invalid):
    """An operation answers with it. Anywhere else it is an ordinary error."""

    def __init__(self, *problems: Problem) -> None:
        self.problems = problems[:MAX_PROBLEMS]
        super().__init__(problems[0].message, code=problems[0].code)

    def as_answer(self) -> dict[str, Any]:
        return {"status": "rejected", "errors": [problem.as_json() for problem in self.problems]}


class Problems:
    """Gathers rejections, to report them together."""

    def __init__(self) -> None:
        self.found: list[Problem] = []

    @contextmanager
    def gathering(self) -> Iterator[None]:
        try:
            yield
        except Rejected as rejected:
            self.found += rejected.problems
            if len(self.found) >= MAX_PROBLEMS:
                self.raise_any()

    def raise_any(self) -> None:
        if self.found:
            raise Rejected(*dict.fromkeys(self.found))


def not_one_of(
    code: str, path: str, what: str, given: object, among: str, choices: Iterable[str]
) -> Problem:
    """`what "given" must be one of among: choices`. Of a long list, the nearest come first."""
    names = list(dict.fromkeys(choices))
    if len(names) > ALTERNATIVES_IN_A_MESSAGE:
        nearest = get_close_matches(str(given)[:LONGEST_ECHO], names, n=5)
        names = list(dict.fromkeys([*nearest, *names]))[:MAX_ALTERNATIVES]
    listed = ", ".join(map(quoted, names[:ALTERNATIVES_IN_A_MESSAGE])) or "there are none"
    more = ", …" if len(names) > ALTERNATIVES_IN_A_MESSAGE else ""
    message = f"{what} {quoted(given)} must be one of {among}: {listed}{more}."
    return Problem(code, path, message, tuple(names))


def quoted(value: object) -> str:
    text = str(value)[:LONGEST_ECHO]
    return f'"{text}"' if isinstance(value, str) else text


def pointer(path: str, key: str | int) -> str:
    return f"{path}/{str(key)[:LONGEST_ECHO].replace('~', '~0').replace('/', '~1')}"
