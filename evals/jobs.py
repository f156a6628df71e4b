"""Registers the jobs of every part."""

from evals.running import jobs as running  # noqa: F401
