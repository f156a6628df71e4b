"""What a package imports to offer a chained action. docs/output.md says how."""

from agents.handlers import handler

__all__ = ["handler"]
