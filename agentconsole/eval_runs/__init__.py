"""Eval runs from the command line: following one to its end, and reporting on it."""
