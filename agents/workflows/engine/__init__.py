"""Takes a run from its start to its end. Each attempt at a step is a job in the journal."""
