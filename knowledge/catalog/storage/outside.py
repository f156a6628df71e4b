"""Connections to a source's outside PostgreSQL database."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from core.errors import AppError, Invalid
from core.vault.sealing import unseal
from knowledge.catalog.models import Source

_KEYS = (
    *("host", "port", "dbname", "user", "password"),
    *("sslmode", "sslrootcert", "channel_binding", "target_session_attrs", "options"),
)
_FIXED: dict[str, Any] = {
    "application_name": "agentconsole",
    "client_encoding": "UTF8",
    "connect_timeout": 5,
    # A server that goes silent cannot enforce its own timeout.
    "keepalives_idle": 5,
    "keepalives_interval": 5,
    "tcp_user_timeout": 20_000,
    "passfile": f"{os.devnull}/none",  # or this machine's own passwords would be tried
}


class Unavailable(AppError):
    status = 502
    code = "source_unavailable"


def address_of(url: str) -> str:
    """What may be shown of a connection string. No error repeats any of its values."""
    try:
        parts = conninfo_to_dict(url)
    except psycopg.ProgrammingError:
        parts = {}
    if not all(parts.get(key) for key in ("host", "user", "dbname")) or "@" in str(parts["host"]):
        raise Invalid(
            "Write it as postgresql://user:password@host:5432/database. "
            "In a password, write @ as %40, / as %2F and % as %25.",
            field="url",
        )
    if unknown := parts.keys() - {*_KEYS, *_FIXED}:
        raise Invalid(f"Leave out “{min(unknown)}”. It may set: {', '.join(_KEYS)}.", field="url")
    return "{user}@{host}:{port}/{dbname}".format_map({"port": 5432, **parts})


@contextmanager
def connected(url: str) -> Iterator[psycopg.Connection[Any]]:
    """Every transaction on it is read-only, and none is committed."""
    options = {"password": "", "port": 5432, **conninfo_to_dict(url), **_FIXED}
    with closing(psycopg.connect(**options)) as database:
        database.read_only = True
        yield database


@contextmanager
def connected_to(source_id: int) -> Iterator[psycopg.Connection[Any]]:
    source = Source.objects.filter(pk=source_id).defer("definition").first()
    if not source or not (url := unseal(source.connection_ref)):
        raise Unavailable("The source has no connection to its database. An admin can enter one.")
    with connected(url) as database:
        yield database


def explained(error: psycopg.Error) -> str:
    """For the source's editors, since it may name the host."""
    return str(error).strip().partition("\n")[0]
