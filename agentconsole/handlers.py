"""What a package imports to offer a chained action or a step. docs/output.md says how."""

from agents.handlers import TryAgain, handler

__all__ = ["TryAgain", "handler"]
