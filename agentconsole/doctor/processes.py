"""The web server, the workers and beat, on whichever machines they run."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models.functions import Now

from agentconsole.doctor.findings import Finding
from agentconsole.operating.admission import session_name
from agentconsole.operating.database import Database
from agentconsole.up.standby import is_standing_by
from core.jobs.broker import queues_served
from core.jobs.kinds import QUEUES
from core.jobs.models import Job

LATE_MINUTES = 10
_START = "Run bin/up, or read what it prints. Without it: {}"
_CELERY = "celery --app=agentconsole.celery"
_COMMANDS = {"web": "agentconsole serve", "beat": f"{_CELERY} beat"}


def check_connected(database: Database) -> Iterator[Finding]:
    query = """SELECT 1 FROM pg_stat_activity
        WHERE datname = current_database() AND application_name = %s"""
    for service, command in _COMMANDS.items():
        if database.execute(query, [session_name(service)]).fetchone():
            yield Finding("ok", service.title(), "It is connected to the database.")
        else:
            seen = "It is not connected to the database."
            yield Finding("FAIL", service.title(), seen, _START.format(command))


def check_workers() -> Finding:
    standing_by = set(filter(is_standing_by, QUEUES))
    if idle := sorted(set(QUEUES) - standing_by - queues_served()):
        command = f"{_CELERY} worker --pool=threads --queues={','.join(idle)}"
        seen = f"None answers for the queue {' or '.join(idle)}."
        return Finding("FAIL", "Workers", seen, _START.format(command))
    return Finding("ok", "Workers", f"They answer for {' and '.join(QUEUES)}.")


def check_jobs() -> Finding:
    late = Job.objects.due().filter(not_before__lt=Now() - timedelta(minutes=LATE_MINUTES)).count()
    if late:
        seen = f"Waiting for a worker for over {LATE_MINUTES} minutes: {late}."
        mend = "Look under Jobs in the console for what holds the workers, or start another."
        return Finding("warn", "Jobs", seen, mend)
    return Finding("ok", "Jobs", "None is overdue.")
