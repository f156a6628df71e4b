import webencodings
from charset_normalizer import from_bytes

from knowledge.readers.source import Source, Unreadable

UNICODE = ("utf_8", "utf_16", "utf_16_le")


def text_of(source: Source, declared: str | None = None) -> str:
    """`declared` is the character set that a page or an e-mail names for itself."""
    named = webencodings.lookup(declared or "")
    others = [named.codec_info.name] if named else source.encodings
    best = from_bytes(source.data, cp_isolation=[*UNICODE, *others]).best()
    if best is None:
        raise Unreadable(
            "The file is not text, or is in an encoding that is not read here. "
            "Save it as UTF-8, or add its encoding to AGENTCONSOLE_TEXT_ENCODINGS.",
            code="unknown_encoding",
        )
    return str(best)
