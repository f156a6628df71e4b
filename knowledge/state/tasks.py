from celery import shared_task
from django.db import connection

from knowledge.state import keeper, sessions
from knowledge.state.models import Namespace


@shared_task
def end_overdue_sessions() -> None:
    """The watchdog for sessions whose own process has died. It needs no state connection."""
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
            WHERE starts_with(usename, %s) AND backend_start < now() - make_interval(secs => %s)""",
            [keeper.login_prefix(), sessions.MAX_SECONDS + 1],
        )


@shared_task
def forget_ended_calls() -> None:
    if Namespace.objects.exists() and keeper.availability().is_on:
        keeper.forget_ended_calls()
