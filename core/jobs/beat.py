from typing import Any

from celery.beat import ScheduleEntry, Scheduler
from django.db import connection


class Chores(Scheduler):
    """Does each chore in beat's own process, so neither busy workers nor Redis can hold one up.

    A chore is a few short queries. Anything longer belongs in a job that the chore enqueues.
    """

    producer: Any = None  # Celery's own would wait here until Redis answers

    def apply_async(self, entry: ScheduleEntry, *sending: Any, **options: Any) -> Any:
        try:
            return self.app.tasks[str(entry.task)].run()
        finally:
            connection.close()
