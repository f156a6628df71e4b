import re

import webencodings
from charset_normalizer import from_bytes

from knowledge.readers.source import Source, Unreadable

_CONTROL = re.compile("[\0-\x08\x0e-\x19\ue000-\uf8ff]")
_SAMPLE_CHARS = 20_000


def text_of(source: Source, declared: str | None = None) -> str:
    """`declared` is the character set that a page or an e-mail names for itself."""
    named = webencodings.lookup(declared or "")
    encodings = list(source.encodings)
    if named and not named.name.startswith("utf"):
        encodings = ["utf_8", "utf_16", named.codec_info.name]
    # Tables and code look like noise to the default threshold.
    match = from_bytes(source.data, cp_isolation=encodings, threshold=1.0).best()
    text = str(match) if match is not None else ""
    if match is None or _is_binary(text[:_SAMPLE_CHARS]):
        raise Unreadable(
            "The file is not text, or is in an encoding that is not read here. "
            "Save it as UTF-8, or add its encoding to AGENTCONSOLE_TEXT_ENCODINGS.",
            code="unknown_encoding",
        )
    return text.removeprefix("\ufeff")


def _is_binary(sample: str) -> bool:
    return len(_CONTROL.findall(sample)) > 2 + len(sample) / 25
