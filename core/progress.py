"""How far work has come, told to whoever is watching. With nobody watching, it costs nothing.

This is for work that a person waits for. A job reports to the journal instead.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

PAUSE_SECONDS = 0.2  # between two counts of one stage


@dataclass(frozen=True, slots=True)
class Stage:
    doing: str
    done: int = 0
    total: int = 0  # 0 if it is not known


Item = TypeVar("Item")
Watcher = Callable[[Stage], None]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    earlier = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(earlier)


def report(stage: Stage) -> None:
    if watcher := _watcher.get():
        watcher(stage)


def each(items: Iterable[Item], doing: str, total: int = 0) -> Iterable[Item]:
    """The same items. One counts as done when the next is asked for."""
    if _watcher.get() is None:
        return items
    return _counting(items, doing, len(items) if isinstance(items, Sized) else total)


def batches(items: Sequence[Item], size: int, doing: str) -> Iterator[Sequence[Item]]:
    """Counts items. A single batch says nothing, and so leaves the stage around it showing."""
    for start in range(0, len(items), size):
        yield items[start : start + size]
        if len(items) > size:
            report(Stage(doing, min(start + size, len(items)), len(items)))


def _counting(items: Iterable[Item], doing: str, total: int) -> Iterator[Item]:
    done, due = 0, 0.0
    for item in items:
        if (now := time.monotonic()) >= due:
            report(Stage(doing, done, total))
            due = now + PAUSE_SECONDS
        yield item
        done += 1
    if done:
        report(Stage(doing, done, total))
