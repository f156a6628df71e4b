"""What a package imports to offer a chained action or a step. See docs/reference/output.md."""

from agents.handlers import TryAgain, handler

__all__ = ["TryAgain", "handler"]
