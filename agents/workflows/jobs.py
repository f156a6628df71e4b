"""Where workers look for this app's kinds of job."""

from agents.workflows.engine.pruning import prune_runs
from agents.workflows.engine.working import work_on_step

__all__ = ["prune_runs", "work_on_step"]
