"""First drafts of datasets, from a file or from outside tables."""
