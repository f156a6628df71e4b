"""Looks after an installation from the command line."""
