"""Finds the documents that a file, a folder or a `module:Class` holds."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Literal

from agents.schemas import with_root
from core.errors import AppError, Invalid
from core.written import Written
from providers.messages import Json

SUFFIXES = (".yaml", ".yml", ".json")
WORKFLOW_MARK = ".workflow"
BASE_KEY, BASE_PREFIX = "$comment", "pulled at "
# A class is its whole contract, and pydantic leaves out what is empty.
NO_CONTRACT: Json = {"required": [], "$defs": None, "additionalProperties": None}

Kind = Literal["agent", "suite", "workflow"]
KINDS: tuple[Kind, ...] = ("agent", "suite", "workflow")


@dataclass(frozen=True)
class Source:
    label: str
    document: Json
    written: Written | None = None

    @property
    def kind(self) -> Kind:
        """By a key that no agent's document may have, so the file may be called anything."""
        if "suite" in self.document:
            return "suite"
        return "workflow" if "steps" in self.document else "agent"

    @property
    def name(self) -> str:
        return str(self.document["suite" if self.kind == "suite" else "name"])

    @property
    def title(self) -> str:
        return title_of(self.kind, self.name)

    @property
    def base(self) -> str | None:
        """The ETag that it was pulled at."""
        comment = str(self.document.get(BASE_KEY))
        return comment.removeprefix(BASE_PREFIX) if comment.startswith(BASE_PREFIX) else None

    def place_of(self, field: str) -> str:
        line = self.written.line_of(field) if self.written else None
        return f"{self.label}:{line}" if line else self.label


def title_of(kind: Kind, name: str) -> str:
    return name if kind == "agent" else f"{kind} {name}"


def read_sources(targets: Sequence[str]) -> list[Source]:
    found: dict[object, Source] = {}
    for target in targets:
        path = Path(target)
        if path.exists():
            if not (files := files_in(path) if path.is_dir() else [path]):
                raise Invalid(f"{target} holds no .yaml, .yml or .json file.")
            found |= {file.resolve(): read_file(file) for file in files}
        elif re.fullmatch(r"[\w.]+:[\w.]+", target):
            found[target] = _read_class(target)
        else:
            raise Invalid(f"There is no file or folder {target}.")
    sources = list(found.values())
    return [source for kind in KINDS for source in by_name(sources, kind).values()]


def by_name(sources: Sequence[Source], kind: Kind = "agent") -> dict[str, Source]:
    named: dict[str, Source] = {}
    for source in (each for each in sources if each.kind == kind):
        if (first := named.setdefault(source.name, source)) is not source:
            raise Invalid(f"{first.label} and {source.label} are both named “{source.name}”.")
    return named


def files_in(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def read_file(path: Path) -> Source:
    written = Written(path.read_bytes(), is_json=path.suffix.lower() == ".json")
    with _blaming(str(path)):
        if not isinstance(value := written.parse(), dict):
            raise Invalid("It must hold an object of keys and values.")
        if "suite" in value:
            return Source(str(path), value, written)
        if "steps" in value:
            return Source(
                str(path), {"name": path.stem.removesuffix(WORKFLOW_MARK)} | value, written
            )
        return Source(str(path), {"name": path.stem} | with_root(value), written)


def _read_class(target: str) -> Source:
    sys.path.insert(0, str(Path.cwd()))
    try:
        model = resolve_name(target)
        schema = model.model_json_schema()
    except Exception as error:  # importing runs the author's code, which may raise anything
        raise Invalid(f"{target} is not a pydantic class that loads: {error!r}") from error
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", model.__name__).lower()
    with _blaming(target):
        return Source(target, {"name": name} | NO_CONTRACT | with_root(schema))


@contextmanager
def _blaming(label: str) -> Iterator[None]:
    try:
        yield
    except AppError as error:
        raise Invalid(error.message.replace("The body", "The file", 1), field=label) from error
