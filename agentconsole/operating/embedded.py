"""Gives a command the embedded database, whether or not the product is running."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection

from agentconsole.home import Home
from agentconsole.operating.database import connect
from agentconsole.up.claim import claim
from agentconsole.up.errors import CannotStart
from agentconsole.up.postgres import postgres_service


def is_embedded(home: Home) -> bool:
    return bool(settings.DATABASES["default"]["HOST"] == str(home.sockets_folder))


def require_installation(home: Home) -> None:
    if is_embedded(home) and not home.postgres_folder.exists():
        raise CannotStart(f"{home.path} holds no database. Check AGENTCONSOLE_HOME.")


@contextmanager
def alone_in(home: Home) -> Iterator[None]:
    """The database is up for the length of the block, and `bin/up` is kept out."""
    with claim(home):
        if not is_embedded(home):
            yield
            return
        with postgres_service(home).running():
            try:
                yield
            finally:
                connection.close()
                connection.close_pool()  # type: ignore[attr-defined]


@contextmanager
def reaching(home: Home) -> Iterator[None]:
    """Starts the embedded server for the length of the block, unless it is running."""
    require_installation(home)
    if is_embedded(home) and not _answers():
        with alone_in(home):
            yield
    else:
        yield


def _answers() -> bool:
    try:
        connect().close()
    except CannotStart:
        return False
    return True
