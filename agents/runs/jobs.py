"""Where workers look for this app's kinds of job."""

from agents.runs.actions.firing import fire_action
from agents.runs.approvals.resuming import resume_run
from agents.runs.background.reporting import report_run
from agents.runs.background.working import run_in_background

__all__ = ["fire_action", "report_run", "resume_run", "run_in_background"]
