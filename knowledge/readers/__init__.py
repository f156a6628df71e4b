"""Turns a file into text and chunks. Nothing here needs Django."""

from knowledge.readers.limits import MAX_FILE_BYTES
from knowledge.readers.preparing import Prepared, prepare
from knowledge.readers.source import Unreadable

__all__ = ["MAX_FILE_BYTES", "Prepared", "Unreadable", "prepare"]
