"""What a revision must score before callers may get it."""
