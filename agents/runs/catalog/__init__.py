"""A catalog in a run: its scope, what it has spent, its tools, and what it hands on."""
