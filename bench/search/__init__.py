"""How fast and how completely a large index is searched."""
