"""Edits a workflow's document through forms, a part at a time. Nothing here saves it."""

from agents.workflows.admin.parts.view import edit_part

__all__ = ["edit_part"]
