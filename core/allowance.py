"""How much a parsed value may hold. A few bytes of JSON or YAML can stand for a great deal."""

from dataclasses import dataclass

from core.errors import Invalid, TooLarge

MAX_DEPTH = 64
MAX_VALUES = 500_000
MAX_DIGITS = 1000

TOO_DEEP = f"The body is nested more than {MAX_DEPTH} levels deep."
TOO_MANY_DIGITS = f"The body holds a number of more than {MAX_DIGITS:,} digits."


class Excessive(Invalid):
    """Well formed, but past a limit other than of size."""


@dataclass(slots=True)
class Allowance:
    max_bytes: int
    max_values: int = MAX_VALUES
    _bytes: int = 0
    _values: int = 0

    def take_value(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise Excessive(TOO_DEEP)
        self._values += 1
        if self._values > self.max_values:
            raise TooLarge(f"The body holds more than {self.max_values:,} values.")

    def take_text(self, text: str) -> None:
        self._bytes += len(text)
        if self._bytes > self.max_bytes:
            raise TooLarge(f"The body expands past {self.max_bytes >> 20} MiB.")


def most_values_in(json: bytes) -> int:
    """Known without parsing. It counts too many where texts hold commas or brackets."""
    return 1 + json.count(b",") + json.count(b"[") + json.count(b"{")
