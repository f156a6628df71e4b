"""Where workers look for this app's kinds of job."""

from agents.runs.actions.firing import fire_action
from agents.runs.approvals.resuming import resume_run
from agents.runs.background.reporting import report_run
from agents.runs.background.scheduled import ScheduledAgents
from agents.runs.background.working import run_in_background
from agents.runs.memories.reflecting import reflect
from agents.runs.retention import apply_retention
from agents.runs.summaries.writing import summarize

__all__ = [
    "ScheduledAgents",
    "apply_retention",
    "fire_action",
    "reflect",
    "report_run",
    "resume_run",
    "run_in_background",
    "summarize",
]
