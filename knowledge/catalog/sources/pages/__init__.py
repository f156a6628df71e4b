"""The console's pages for a source."""
