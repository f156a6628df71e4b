"""Finds chunks by their meaning and by their words, inside PostgreSQL."""
