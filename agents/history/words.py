"""How one text became another, word by word.

Sentences are matched first, and words only within the stretches that differ. Matching costs the
product of the two lengths, so a stretch that is too long on both sides counts as replaced whole.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import Literal

from rapidfuzz.distance import Indel

MAX_PAIRS = 10_000**2

_SENTENCE = re.compile(r"[^\n.!?。]*[\n.!?。]|[^\n.!?。]+")
# With the spaces after it. In scripts that put none between words, each character is a word.
_WORD = re.compile(r"(?:[^\W\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+|.) *", re.DOTALL)

Kind = Literal["same", "removed", "added"]


@dataclass(frozen=True, slots=True)
class Piece:
    kind: Kind
    text: str


def compare_words(before: str, after: str) -> list[Piece]:
    """Without the added pieces they spell `before`, and without the removed ones `after`."""
    pieces = (piece for piece in _pieces(before, after) if piece.text)
    return [
        Piece(kind, "".join(piece.text for piece in run))
        for kind, run in groupby(pieces, lambda piece: piece.kind)
    ]


def _pieces(before: str, after: str) -> Iterator[Piece]:
    old, new = _SENTENCE.findall(before), _SENTENCE.findall(after)
    for is_same, was, now in _stretches(old, new):
        if is_same:
            yield Piece("same", "".join(old[was]))
        else:
            yield from _reworded("".join(old[was]), "".join(new[now]))


def _reworded(before: str, after: str) -> Iterator[Piece]:
    old, new = _WORD.findall(before), _WORD.findall(after)
    bare = [[word.rstrip(" ") for word in words] for words in (old, new)]
    for is_same, was, now in _stretches(*bare):
        if not is_same:
            yield Piece("removed", "".join(old[was]))
            yield Piece("added", "".join(new[now]))
            continue
        for one, other in zip(old[was], new[now], strict=True):  # only their spaces may differ
            shared = min(one, other, key=len)
            yield Piece("same", shared)
            yield Piece("removed", one[len(shared) :])
            yield Piece("added", other[len(shared) :])


def _stretches(old: list[str], new: list[str]) -> Iterator[tuple[bool, slice, slice]]:
    """Cuts both lists into stretches that are the same and stretches that are not."""
    head = _shared_length(old, new)
    tail = _shared_length(old[head:][::-1], new[head:][::-1])
    old_end, new_end = len(old) - tail, len(new) - tail
    if (old_end - head) * (new_end - head) <= MAX_PAIRS:
        matches = [(m.a, m.b, m.size) for m in Indel.editops(old, new).as_matching_blocks()]
    else:
        matches = [(0, 0, head), (old_end, new_end, tail)]
    was = now = 0
    for in_old, in_new, size in matches:
        yield False, slice(was, in_old), slice(now, in_new)
        was, now = in_old + size, in_new + size
        yield True, slice(in_old, was), slice(in_new, now)


def _shared_length(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))
