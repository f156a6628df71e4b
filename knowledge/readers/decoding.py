import webencodings
from charset_normalizer import CharsetMatch, from_bytes
from charset_normalizer.utils import iana_name

from knowledge.readers.source import Source, Unreadable

UNICODE = ("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32")
# The library counts symbols as mess, and by default rules out UTF-8 for `£5`, which scores 1.
MAX_MESS = 1.2
# `£5` scores as well in Japanese, so the first encoding listed wins a near tie.
HEAD_START = 0.05


def text_of(source: Source, declared: str | None = None) -> str:
    """`declared` is the character set that a page or an e-mail names for itself."""
    named = webencodings.lookup(declared or "")
    # Templates say UTF-8 whatever the editor then saves, and it is always among the candidates.
    others = [named.codec_info.name] if named and named.name != "utf-8" else source.encodings
    # Preemption would take any mention of an encoding, as in source code, for the file's own.
    matches = from_bytes(
        source.data,
        cp_isolation=[*UNICODE, *others],
        threshold=MAX_MESS,
        preemptive_behaviour=False,
    )
    best = min(matches, key=lambda match: _rank(match, others[0]), default=None)
    if best is None:
        raise Unreadable(
            "The file is not text, or is in an encoding that is not read here. "
            "Save it as UTF-8, or add its encoding to AGENTCONSOLE_TEXT_ENCODINGS.",
            code="unknown_encoding",
        )
    return str(best)


def _rank(match: CharsetMatch, first: str) -> tuple[bool, float]:
    """UTF-8 comes before all, since a short text in it often reads as well in Korean."""
    is_first = iana_name(first, strict=False) in match.could_be_from_charset
    return match.encoding != "utf_8", match.chaos - HEAD_START * is_first
