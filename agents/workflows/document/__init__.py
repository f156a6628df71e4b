"""The workflow document: its shape, and the checks that it passes before it is saved."""
