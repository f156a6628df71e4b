"""One module for each kind of step. Importing it here registers it."""
