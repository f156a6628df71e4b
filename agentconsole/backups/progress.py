"""Tells someone at a terminal how far a backup or a restore has come. A log is told nothing."""

from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def counting(items: Collection[Item], title: str, unit: str) -> Iterable[Item]:
    bar: Iterable[Item] = tqdm(items, title, unit=unit, disable=None, leave=False)
    return bar


def stage(title: str) -> AbstractContextManager[object]:
    """For work that gives no count as it goes."""
    line: AbstractContextManager[object] = tqdm(
        desc=title, bar_format="{desc}…", disable=None, leave=False
    )
    return line
