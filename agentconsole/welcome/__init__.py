"""The console's home page, and the first visit that leads from no agent to a reply."""
