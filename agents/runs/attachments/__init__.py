"""The files and images that a person gives to one conversation."""
