"""A document's name in its folder, which the API calls its `source`."""

import hashlib
import unicodedata
from urllib.parse import unquote, urlsplit

from core.errors import Invalid
from core.text import storable

MAX_SOURCE_LENGTH = 255


def clean_name(typed: str) -> str:
    name = _one_line(typed)
    if not name:
        raise Invalid("A document needs a name.", field="source")
    if len(name) > MAX_SOURCE_LENGTH:
        raise Invalid(f"A name may be {MAX_SOURCE_LENGTH} characters long.", field="source")
    return name


def name_for_url(url: str) -> str:
    """The address without its scheme, since many pages are called index.html.

    A query may hold a key, and a name is shown in citations, so only its digest is kept.
    """
    parts = urlsplit(url)
    name = unquote(parts.netloc + parts.path).rstrip("/")
    return fitted_name(f"{name} ({_digest(parts.query)})" if parts.query else name)


def fitted_name(found: str) -> str:
    """For a name that nobody typed. A long one loses its middle, and stays distinct."""
    name = _one_line(found)
    if len(name) <= MAX_SOURCE_LENGTH:
        return name
    return f"{name[:120]}…{_digest(name)}…{name[-120:]}"


def _one_line(text: str) -> str:
    # macOS spells é as two characters, and the same name must be the same document.
    composed = unicodedata.normalize("NFC", storable(text))
    return "".join(" " if unicodedata.category(c) == "Cc" else c for c in composed).strip()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
