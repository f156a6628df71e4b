"""A suite as one document, which is kept in git beside its agent's."""
