"""Registers the pages of every part."""

from knowledge.catalog.log import admin as log  # noqa: F401
from knowledge.catalog.records import admin as records  # noqa: F401
from knowledge.catalog.sources import admin as sources  # noqa: F401
