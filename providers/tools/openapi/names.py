import re
from collections import Counter

MAX_CHARS = 64
ROOM_FOR_A_NUMBER = 8


def legal(wish: str) -> str:
    """As Anthropic requires of an argument's name."""
    return "_".join(re.findall(r"[A-Za-z0-9_.-]+", wish))[:MAX_CHARS] or "value"


class Names:
    """Hands out each name once."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._repeats = Counter[str]()

    def claim(self, name: str) -> bool:
        is_free = name not in self._taken
        self._taken.add(name)
        return is_free

    def take(self, *wishes: str) -> str:
        """The first wish that is free once it is legal, or else the last one with a number."""
        for name in map(legal, wishes):
            if self.claim(name):
                return name
        stem = name[: MAX_CHARS - ROOM_FOR_A_NUMBER]
        while True:
            self._repeats[stem] += 1
            if self.claim(name := f"{stem}_{self._repeats[stem] + 1}"):
                return name
