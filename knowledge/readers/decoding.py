"""Bytes to text. charset-normalizer is asked only where there is something to guess."""

import codecs
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

import webencodings
from charset_normalizer import from_bytes
from charset_normalizer.utils import iana_name

from knowledge.readers.source import Source, Unreadable

_CONTROL = re.compile("[\0-\x08\x0e-\x19\ue000-\uf8ff\ufffd]")
_WIDE = ("utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_8")
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_SAMPLE_CHARS = 20_000


def text_of(source: Source, declared: str | None = None) -> str:
    """`declared` is the character set that a page or an e-mail names for itself."""
    text = source.data.decode(_encoding(source, declared), errors="replace")
    sample = text[:_SAMPLE_CHARS]
    if len(_CONTROL.findall(sample)) > 2 + len(sample) / 25:
        raise _not_text()
    return text.removeprefix("\ufeff")


def _encoding(source: Source, declared: str | None) -> str:
    data = source.data
    if data.startswith(_WIDE_MARKS) or data.count(0) > len(data) / 50:
        return _guess(data, _WIDE)
    named = webencodings.lookup(declared or "")
    if not (named and named.name == "iso-2022-jp"):  # which is all ASCII
        with suppress(UnicodeDecodeError):
            data.decode()
            return "utf_8"
    if named and not named.name.startswith("utf"):
        return named.codec_info.name
    lenient = data.decode(errors="replace")
    broken = lenient.count("\ufffd")
    if len(lenient) - len(lenient.encode("ascii", "ignore")) > 10 * broken:
        return "utf_8"  # with a stray byte, or cut short
    # The few accents in a long table would be lost in a sample of the whole.
    lines = islice((line for line in data.splitlines() if not line.isascii()), 500)
    names = (iana_name(codecs.lookup(name).name, strict=False) for name in source.encodings)
    return _guess(b"\n".join(lines), [name for name in names if not name.startswith("utf")])


def _guess(data: bytes, encodings: Sequence[str]) -> str:
    # Tables and code look like noise to the default threshold.
    matches = from_bytes(data, cp_isolation=[*encodings], threshold=1.0, preemptive_behaviour=False)
    best = matches.best()
    if best is None or not encodings:
        raise _not_text()
    # A short text reads as well in several, and then the first in the list is the likeliest.
    first = (match for match in matches if encodings[0] in match.could_be_from_charset)
    return next((match for match in first if match.chaos <= best.chaos + 0.05), best).encoding


def _not_text() -> Unreadable:
    return Unreadable(
        "The file is not text, or is in an encoding that is not read here. "
        "Save it as UTF-8, or add its encoding to AGENTCONSOLE_TEXT_ENCODINGS.",
        code="unknown_encoding",
    )
