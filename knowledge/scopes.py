"""A scope is a folder's path. It covers its subfolders, and need not exist yet."""

import unicodedata
from collections.abc import Iterable

from core.errors import Invalid

ROOT = "/"
MAX_SCOPE_LENGTH = 500

# Pasted along, one would make an open folder that looks just like a closed one.
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))


def clean_scope(typed: str, field: str = "scope") -> str:
    """`hr\\policies/` and `/hr/policies` are one folder. Letter case counts."""
    path = unicodedata.normalize("NFC", typed.translate(_INVISIBLE)).replace("\\", "/")
    segments = [segment for part in path.split("/") if (segment := part.strip())]
    scope = ROOT + "/".join(segments)
    if not path.strip():
        raise Invalid("Name a folder, such as /specs.", field=field)
    if len(scope) > MAX_SCOPE_LENGTH:
        raise Invalid(f"A folder's path may be {MAX_SCOPE_LENGTH} characters long.", field=field)
    if {".", ".."} & set(segments):
        raise Invalid("A folder cannot be named “.” or “..”.", field=field)
    if any(unicodedata.category(character) == "Cc" for character in scope):
        raise Invalid("A folder's path cannot hold a line break or a tab.", field=field)
    return scope


def private_scope(key: object) -> str:
    """A place outside the tree of folders, which no path that someone types can cover."""
    return f"@{key}"


def is_private(scope: str) -> bool:
    return not scope.startswith(ROOT)


def prefix_below(scope: str) -> str:
    """What the path of each of its subfolders starts with."""
    return scope.removesuffix("/") + "/"


def parent_of(path: str) -> str:
    """The root is its own."""
    return path.rpartition("/")[0] or ROOT


def covers(folders: Iterable[str], scope: str) -> bool:
    return any(scope == folder or scope.startswith(prefix_below(folder)) for folder in folders)


def lineage(scope: str) -> list[str]:
    """The root, each folder on the way down, and the scope itself."""
    segments = [segment for segment in scope.split("/") if segment]
    return [ROOT + "/".join(segments[:depth]) for depth in range(len(segments) + 1)]
