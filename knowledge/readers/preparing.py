from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from core.errors import TooLarge
from knowledge.chunking import ChunkingPolicy, Piece, Window, cut, lay_out
from knowledge.chunking.blocks import Block
from knowledge.readers import formats
from knowledge.readers.isolation import run_isolated
from knowledge.readers.limits import MAX_FILE_BYTES
from knowledge.readers.source import DEFAULT_ENCODINGS, Source, Unreadable, too_large
from providers.calls import Note


@dataclass(frozen=True)
class Prepared:
    text: str
    pieces: list[Piece]
    warnings: list[Note]


def prepare(
    path: Path,
    name: str,
    policy: ChunkingPolicy,
    window: Window,
    encodings: Sequence[str] = DEFAULT_ENCODINGS,
) -> Prepared:
    """Reads the file at `path` as what `name` says it is, in a child process.

    There is at least one piece, or it raises Unreadable. Any thread may call it.
    """
    if path.stat().st_size > MAX_FILE_BYTES:
        raise too_large(f"The file is larger than {MAX_FILE_BYTES >> 20} MiB")
    return run_isolated(_prepare, path.absolute(), name, policy, window, encodings)


def _prepare(
    path: Path, name: str, policy: ChunkingPolicy, window: Window, encodings: Sequence[str]
) -> Prepared:
    warnings: list[Note] = []

    def blocks() -> Iterator[Block]:
        for found in formats.read(Source(name, path.read_bytes(), encodings)):
            if isinstance(found, Note):
                warnings.append(found)
            else:
                yield found

    try:
        layout = lay_out(blocks(), policy)
    except TooLarge as error:
        raise Unreadable(error.message, code=error.code) from None
    if not layout.text:
        raise Unreadable(
            "The file is empty of text. If its words are in pictures, run OCR on it first.",
            code="empty",
        )
    return Prepared(layout.text, cut(layout, policy, window), warnings)
