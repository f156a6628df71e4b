"""The pages of suites and of their cases."""

from evals.suites.admin import panel, suites  # noqa: F401
