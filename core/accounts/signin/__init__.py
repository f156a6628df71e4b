"""The ways in: passwords, links, second steps and identity providers."""
