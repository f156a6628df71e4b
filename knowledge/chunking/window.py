import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_ESTIMATED_TOKEN = re.compile(r"[A-Z]?[a-z]{1,3}|\S|\n| {2,4}")
_FIRST_COSTLY_LETTER = "\u0800"  # from here on, byte-level tokenizers often spend two on one


@dataclass(frozen=True)
class Window:
    """How much an embedding model reads. With no tokenizer, tokens are overestimated."""

    max_tokens: int
    tokenizer_file: Path | None = None

    def count(self, text: str) -> int:
        """With the marks that the model puts around a text."""
        if self.tokenizer_file:
            return len(_tokenizer(self.tokenizer_file).encode(text))
        return len(self._token_starts(text)) + 2

    def clip(self, text: str, tokens: int) -> str:
        """As much of the start of `text` as makes that many tokens."""
        starts = self._token_starts(text)
        return text[: starts[tokens]] if len(starts) > tokens else text

    def _token_starts(self, text: str) -> list[int]:
        if self.tokenizer_file:
            encoding = _tokenizer(self.tokenizer_file).encode(text, add_special_tokens=False)
            return [start for start, _ in encoding.offsets]
        return [
            token.start()
            for token in _ESTIMATED_TOKEN.finditer(text)
            for _ in range(1 if token[0] < _FIRST_COSTLY_LETTER else 2)
        ]


@lru_cache(maxsize=2)
def _tokenizer(file: Path) -> "Tokenizer":
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(file))
    # A model's file may ask for either, and both would falsify the count.
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer
