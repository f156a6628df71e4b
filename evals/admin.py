"""Registers the pages of every part."""

from evals.suites import admin as suites  # noqa: F401
