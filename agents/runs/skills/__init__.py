"""Skills in a run: which the caller may see, which fit the message, and how they are shown."""
