"""Regular expressions from outside, which may take neither long to match nor much to compile."""

from functools import lru_cache

import regex

MAX_UNROLLED_CHARS = 20_000

_SET = r"\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\\\]])*+\]?"
_TOKEN = regex.compile(rf"\\.|{_SET}|\{{(\d+)(?:,\d*)?\}}|.", regex.DOTALL)
_PLAIN_GROUP = regex.compile(r"\?(?:[:=!]|P?<|[ims]+[:)])|(?!\?)")


@lru_cache(maxsize=256)
def unrolled_length(pattern: str) -> int:
    """Compiling writes each repeat out, so `(a{999}){999}` would take a million places."""
    groups, last = [0], 0
    for token in _TOKEN.finditer(pattern):
        if token[0] == "(":
            if not _PLAIN_GROUP.match(pattern, pos=token.end()):
                raise ValueError("JSON Schema has no such kind of group")
            groups.append(0)
            continue
        if token[0] == ")" and len(groups) > 1:
            last = groups.pop()
        elif token[1] or token[0] == "+":
            groups[-1] -= last
            last = min(last * (int(token[1] or 1) + 1), MAX_UNROLLED_CHARS + 1)
        else:
            last = 1
        groups[-1] += last
    return sum(groups)


def require_compilable(pattern: str) -> None:
    try:
        regex.compile(pattern)
    except regex.error as error:
        raise ValueError(str(error)) from None
