"""Business data that agents query in a typed language, under a scope."""
