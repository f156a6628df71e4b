"""Writes an installation to one file, in the format of docs/reference/installation.md."""
