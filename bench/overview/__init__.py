"""The home page, with few runs and with a million."""
