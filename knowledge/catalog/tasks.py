"""Registers the tasks of every part."""

from knowledge.catalog.log import tasks as log  # noqa: F401
from knowledge.catalog.retrieval import tasks as retrieval  # noqa: F401
