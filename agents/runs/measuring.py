"""What monitoring is told of runs."""

import logging
from uuid import UUID

from agents.runs.events import RunEnded
from core.monitoring.meters import Counter, Histogram

logger = logging.getLogger(__name__)

RUNS = Counter("runs", "Runs that have ended.", "agent", "mode", "status")
RUN_SECONDS = Histogram(
    "run_duration_seconds", "How long runs worked before they ended or waited.", "agent", "mode"
)


def report_ending(
    run_id: UUID, agent: str, mode: str, ending: RunEnded, seconds: float | None = None
) -> None:
    """Once it is stored. A run that was ended from outside has no `seconds`."""
    fields: dict[str, object] = {"run_id": run_id, "agent": agent, "status": ending.status}
    if ending.status != "waiting":
        RUNS.add(agent, mode, ending.status)
    if seconds is not None:
        RUN_SECONDS.observe(agent, mode, seconds=seconds)
        fields["duration_ms"] = round(1000 * seconds)
    if ending.error:
        fields["error_code"] = ending.error.code
    logger.info("Run %s", ending.status, extra={"fields": fields})
