import asyncio
import gc
import logging
import socket
from importlib import import_module
from typing import Any

import psycopg
import uvloop
from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils.module_loading import import_string

from agentconsole.operating.admission import admit_service
from agentconsole.operating.database import connect
from agentconsole.up.application import HOST, LOADING_GC_THRESHOLD
from agentconsole.up.errors import CannotStart
from agentconsole.up.main import DEFAULT_PORT, port_number
from core.monitoring.totals import keep_sharing
from core.tracing.courier import courier, log_copier
from providers.preloading import preload

_BACKLOG = 2048  # Twisted's 50 drops connections when hundreds of streams open at once
_SERVING_GC_THRESHOLD = 10_000  # at Python's 700, it takes a sixth of the CPU with 500 streams


class Command(BaseCommand):
    help = "Run the web server alone."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default=HOST, help="an IPv4 address; default: %(default)s")
        parser.add_argument(
            "--port", type=port_number, default=DEFAULT_PORT, help="default: %(default)s"
        )

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        admit_service("web")
        gc.set_threshold(LOADING_GC_THRESHOLD)
        # Daphne makes its event loop as it is imported.
        asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())
        from agentconsole.monitoring.requests import observing
        from agentconsole.server import serve

        application = observing(import_string("agentconsole.asgi.application"))
        import_module(settings.ROOT_URLCONF)  # or the first request would, after the freeze
        preload(_kinds_in_use())  # now, while there is no event loop to stall
        gc.freeze()  # all that is loaded stays for good, so the collector need not walk it
        gc.set_threshold(_SERVING_GC_THRESHOLD)
        try:
            listener = socket.create_server((host, port), backlog=_BACKLOG)
        except OSError as error:
            raise CommandError(f"Cannot listen: {error.strerror}") from error
        logging.getLogger().addHandler(log_copier)
        keep_sharing()
        serve(application, listener, max_body_bytes=settings.MAX_BODY_BYTES)
        courier.flush()


def _kinds_in_use() -> list[str]:
    """Not through the pool, which would wait for a database that is down."""
    query = """SELECT DISTINCT kind FROM providers_provider
        WHERE archived_at IS NULL AND (kind, base_url) <> ('local', '')"""  # that one needs no SDK
    try:
        with connect() as database:
            return [kind for (kind,) in database.execute(query)]
    except (CannotStart, psycopg.Error):  # down, or not migrated yet
        return []
