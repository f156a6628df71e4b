"""Reading an agent's past: what happened when, and how two revisions differ."""
