"""Writes an installation to one file, and reads it back. docs/backups.md has the format."""
