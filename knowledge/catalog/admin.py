"""Registers the pages of every part."""

from knowledge.catalog.sources import admin as sources  # noqa: F401
