"""Connections to a source's outside PostgreSQL database."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import psycopg

from core.errors import AppError
from core.vault.sealing import unseal
from knowledge.catalog.models import Source


class Unavailable(AppError):
    status = 502
    code = "source_unavailable"


@contextmanager
def connected_to(source_id: int) -> Iterator[psycopg.Connection[Any]]:
    """Nothing is ever committed on it."""
    source = Source.objects.filter(pk=source_id).defer("definition").first()
    if not source or not (url := unseal(source.connection_ref)):
        raise Unavailable("The source has no connection to its database. An admin can enter one.")
    with closing(psycopg.connect(url, connect_timeout=5)) as database:
        database.read_only = True
        yield database
