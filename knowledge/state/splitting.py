"""Cuts a batch into statements. PostgreSQL refuses any piece that still holds two."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_TOKEN = re.compile(
    r"""(?P<blank>\s+|--[^\n\r]*)
    | /\*
    | [eE]'(?:[^'\\]|\\.|'')*+'?
    | '[^']*'? | "[^"]*"?
    | (?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?:(?P=tag)|\Z)
    | [^\W\d][\w$]*
    | .""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_EDGE = re.compile(r"/\*|\*/")


@dataclass(frozen=True)
class Statement:
    text: str
    words: tuple[str, ...]  # its first tokens, in lower case


def split(batch: str) -> list[Statement]:
    statements = []
    words: list[str] = []
    start = depth = bodies = 0
    for token in _tokens(batch):
        word = token[0].lower()
        if word == ";" and not depth and not bodies:
            if words:
                statements.append(Statement(batch[start : token.start()], tuple(words[:3])))
            words = []
            continue
        if not words:
            start = token.start()
        depth += (word == "(") - (word == ")")
        if (word == "atomic" and words[-1:] == ["begin"]) or (bodies and word == "case"):
            bodies += 1
        elif bodies and word == "end":
            bodies -= 1
        words.append(word)
    return [*statements, Statement(batch[start:], tuple(words[:3]))] if words else statements


def _tokens(batch: str) -> Iterator[re.Match[str]]:
    at = 0
    while token := _TOKEN.match(batch, at):
        at = token.end()
        if token[0] == "/*":
            at = _comment_end(batch, at)
        elif not token["blank"]:
            yield token


def _comment_end(batch: str, at: int) -> int:
    depth = 1
    for edge in _COMMENT_EDGE.finditer(batch, at):
        depth += 1 if edge[0] == "/*" else -1
        if not depth:
            return edge.end()
    return len(batch)
