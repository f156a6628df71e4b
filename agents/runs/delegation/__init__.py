"""A sub-agent is a tool. Each call to it is a run of its own, below the one that called."""
