"""Chained actions: what happens to a run's output once it is stored."""
