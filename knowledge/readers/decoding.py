import webencodings
from charset_normalizer import from_bytes

from knowledge.readers.source import Source, Unreadable

UNICODE = ("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32")
# The library counts symbols as mess, and by default rules out UTF-8 for `£5`, which scores 1.
MAX_MESS = 1.2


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
    # They come best first, but a short text in UTF-8 often reads as well in Korean.
    best = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if best is None:
        raise Unreadable(
            "The file is not text, or is in an encoding that is not read here. "
            "Save it as UTF-8, or add its encoding to AGENTCONSOLE_TEXT_ENCODINGS.",
            code="unknown_encoding",
        )
    return str(best)
