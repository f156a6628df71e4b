"""The product's own processes: the web server and two Celery workers, of which one runs beat."""

import contextlib
import errno
import http.client
import os
import socket
import subprocess
import sys
from functools import partial

from agentconsole.grace import grace_seconds
from agentconsole.home import Home
from agentconsole.up.errors import CannotStart
from agentconsole.up.service import Service

HOST = "127.0.0.1"
# Loading code makes many objects and little garbage, so collecting often only slows it.
LOADING_GC_THRESHOLD = 100_000
_PYTHON = (sys.executable, "-P", "-m")  # -P: the current folder must not shadow our packages
_CELERY = (*_PYTHON, "celery", "--app=agentconsole.celery", "--quiet")
_STANDBY = (*_PYTHON, "agentconsole.up.standby")


def application_services(home: Home, port: int, host: str = HOST) -> list[Service]:
    try:
        grace = grace_seconds()
    except ValueError as error:
        raise CannotStart(str(error)) from None
    service = partial(Service, options={"env": _environment(home)}, grace_seconds=grace)
    web = [*_PYTHON, "django", "serve", f"--host={host}", f"--port={port}"]
    return [
        service("web", home, web, is_ready=lambda: _answers_ready(reachable(host), port)),
        # These jobs mostly wait on the network, while indexing keeps a core busy.
        service("worker", home, [*_worker("default", threads=8), "--with-beat"]),
        service("indexer", home, [*_STANDBY, "indexing", *_worker("indexing", threads=2)]),
    ]


def _worker(queue: str, *, threads: int) -> list[str]:
    """Threads share one copy of the code and of any model."""
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    pool = ["--pool=threads", f"--concurrency={threads}"]
    return [*_CELERY, "worker", f"--queues={queue}", f"--hostname={queue}@%h", *pool, *alone]


def reachable(host: str) -> str:
    """Where this machine finds a server that listens on `host`."""
    return HOST if host == "0.0.0.0" else host


def require_free_port(port: int, host: str = HOST) -> None:
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        if error.errno == errno.EADDRNOTAVAIL:
            raise CannotStart(f"{host} is not an address of this machine. Check --host.") from error
        reason = os.strerror(error.errno or 0).lower()
        raise CannotStart(f"Cannot use port {port}: {reason}. Pick another with --port.") from error


def prepare_database(home: Home, flags: list[str]) -> str:
    """Run `prepare` in a process that gives its memory back. Returns its sign-in link."""
    command = [*_PYTHON, "agentconsole.up.prepare", *flags]
    done = subprocess.run(
        command, env=_environment(home), stdout=subprocess.PIPE, text=True, umask=0o077
    )
    if done.returncode:
        raise CannotStart("agentconsole did not start.")
    return done.stdout.strip()


def _environment(home: Home) -> dict[str, str]:
    return {
        **os.environ,
        "AGENTCONSOLE_HOME": str(home.path),
        "DJANGO_SETTINGS_MODULE": "agentconsole.settings",
        # Advice that would follow the sign-in link on every start as root.
        "PYTHONWARNINGS": "ignore:You're running the worker with superuser privileges",
    }


def _answers_ready(host: str, port: int) -> bool:
    with contextlib.closing(http.client.HTTPConnection(host, port, timeout=30)) as connection:
        try:
            connection.request("GET", "/readyz", headers={"Host": "localhost"})
            return connection.getresponse().status == http.HTTPStatus.OK
        except (OSError, http.client.HTTPException):
            return False
