"""Where workers look for this app's kinds of job."""

from agents.workflows.engine.pruning import prune_runs
from agents.workflows.engine.working import work_on_step
from agents.workflows.starts.scheduled import ScheduledWorkflows

__all__ = ["ScheduledWorkflows", "prune_runs", "work_on_step"]
