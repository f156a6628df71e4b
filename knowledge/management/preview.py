"""Shows the chunks of files, with no database."""

import re
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings

from core.errors import AppError
from knowledge.chunking import ChunkingPolicy, Window, embedded_text
from knowledge.management.tree import Tree
from knowledge.readers import prepare
from providers import local

_TERMINAL_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def preview(tree: Tree, policy: ChunkingPolicy) -> Iterator[str]:
    window = _default_window()
    if not window.tokenizer_file:
        tree.warnings.append("Tokens are overestimated until the embedding model has been fetched.")
    for file in tree.files:
        try:
            prepared = prepare(tree.root / file, file.name, policy, window, settings.TEXT_ENCODINGS)
        except (AppError, OSError) as error:
            tree.fail(file, error)
            continue
        tree.warnings += [f"{file}: {note.message}" for note in prepared.warnings]
        for number, piece in enumerate(prepared.pieces, 1):
            labels = [
                f"{file}, chunk {number} of {len(prepared.pieces)}",
                f"{window.count(embedded_text(piece.heading, piece.text))} tokens",
                f"page {piece.page}" if piece.page else "",
                f"sheet {piece.sheet}" if piece.sheet else "",
                piece.heading,
            ]
            shown = f"--- {' | '.join(filter(None, labels))}\n{piece.text}\n"
            yield _TERMINAL_CONTROLS.sub("", shown)


def _default_window() -> Window:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(local.DEFAULT.api_name, "tokenizer.json", settings.MODEL_CACHE)
    return Window(local.DEFAULT.window_tokens, Path(found) if isinstance(found, str) else None)
