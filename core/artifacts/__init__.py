"""Output too large for a row. Whoever points at an artifact decides who may read it."""
