"""JSON is kept as it was written, so that no number is rounded and a flawed file is read too."""

import json
import re

from knowledge.chunking.blocks import Code
from knowledge.readers.decoding import text_of
from knowledge.readers.source import Reading, Source

_ESCAPES = re.compile(r"\\\\|(?:\\u[0-9a-fA-F]{4})+")


def read(source: Source) -> Reading:
    yield Code(_ESCAPES.sub(_as_letters, text_of(source)))


def _as_letters(escapes: re.Match[str]) -> str:
    """Nobody searches for caf\\u00e9."""
    return json.dumps(json.loads(f'"{escapes[0]}"'), ensure_ascii=False)[1:-1]
