"""Keeps a process away from a database that it would damage."""

from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.db.backends.signals import connection_created

from agentconsole.operating.database import Database, connect
from agentconsole.operating.schema import applied_migrations, unknown
from agentconsole.up.errors import CannotStart


def require_fit(database: Database) -> None:
    if later := unknown(applied_migrations(database)):
        raise ImproperlyConfigured(
            f"The database is newer than this code, which lacks the migration {later[0]}. "
            "Upgrade the code, or restore the backup from before the upgrade into an empty home."
        )


def check_first_connection(connection: Any, **signal: Any) -> None:
    """Every command passes here. Until one connection is fit, each is refused."""
    require_fit(connection.connection)
    connection_created.disconnect(check_first_connection)


def admit_service() -> None:
    """Ends a server or worker as it starts. One whose database is down is checked when it is up."""
    try:
        with connect() as database:
            require_fit(database)
    except ImproperlyConfigured as error:
        raise SystemExit(str(error)) from None  # Celery would log any other, and carry on
    except CannotStart:
        pass
