"""The files that `agentconsole ingest` was pointed at, and what went wrong with them."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from core.errors import AppError

_LITTER = ("thumbs.db", "desktop.ini", "__macosx")


@dataclass(slots=True)
class Tree:
    root: Path
    files: list[Path] = field(default_factory=list)  # relative to the root
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def at(cls, path: Path) -> Self:
        """Leaves out hidden files, and what Office and file managers leave behind."""
        if not path.is_dir():
            return cls(path.parent, [Path(path.name)])
        tree = cls(path)
        for folder, folders, names in os.walk(path, onerror=lambda e: tree.fail(e.filename, e)):
            folders[:] = sorted(filter(_is_content, folders))
            found = (Path(folder, name) for name in sorted(filter(_is_content, names)))
            tree.files += [file.relative_to(path) for file in found if file.is_file()]
        return tree

    def fail(self, file: Path, cause: AppError | OSError | str) -> None:
        self.problems.append(f"{file}: {cause.strerror if isinstance(cause, OSError) else cause}")


def _is_content(name: str) -> bool:
    return not name.startswith((".", "~$")) and name.lower() not in _LITTER
