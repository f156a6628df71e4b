"""What a reader is given, and what it gives back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath

from core.errors import AppError
from knowledge.chunking.blocks import Block
from providers.calls import Note

DEFAULT_ENCODINGS = ("cp1252", "cp1251", "cp932", "gb18030", "cp949")  # besides Unicode's

Reading = Iterator[Block | Note]


class Unreadable(AppError):
    """The file is at fault, so trying again will not help."""

    status = 400
    code = "unreadable"


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes
    encodings: Sequence[str] = DEFAULT_ENCODINGS
    depth: int = 0  # how many e-mails it lies within

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name.strip()).suffix.lower().removeprefix(".")


def damaged(kind: str) -> Unreadable:
    return Unreadable(
        f"The file is damaged, or is not the {kind} that its name says. "
        "Open it, save it again and upload that copy.",
        code="damaged",
    )


def locked() -> Unreadable:
    return Unreadable(
        "The file is protected by a password. Save a copy without one and upload that.",
        code="password_protected",
    )


def too_large(what: str) -> Unreadable:
    return Unreadable(f"{what}. Split it into smaller files.", code="too_large")


@contextmanager
def blaming_the_file(kind: str) -> Iterator[None]:
    """Libraries meet a damaged file with any exception at all, and Rust's with a panic."""
    try:
        yield
    except (Unreadable, MemoryError, GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise damaged(kind) from error
