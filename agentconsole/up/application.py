"""The product's own processes: the web server, a Celery worker and Celery's beat."""

import contextlib
import http.client
import os
import socket
import subprocess
import sys

from agentconsole.home import Home
from agentconsole.up.errors import CannotStart
from agentconsole.up.service import Service

HOST = "127.0.0.1"
_PYTHON = (sys.executable, "-P", "-m")  # -P: the current folder must not shadow our packages
_CELERY = (*_PYTHON, "celery", "--app=agentconsole.celery", "--quiet")


def application_services(home: Home, port: int) -> list[Service]:
    options = {"env": _environment(home)}
    web = [*_PYTHON, "django", "serve", f"--host={HOST}", f"--port={port}"]
    # Jobs mostly wait on the network, and threads share one copy of the code and of any model.
    worker = [*_CELERY, "worker", "--pool=threads", "--concurrency=8"]
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    # The default scheduler keeps a file, and what is due is already in the database.
    beat = [*_CELERY, "beat", "--scheduler=celery.beat:Scheduler"]
    return [
        Service("web", home, web, options, is_ready=lambda: _answers_ready(port)),
        Service("worker", home, worker + alone, options),
        Service("beat", home, beat, options),
    ]


def require_free_port(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise CannotStart(f"Cannot use port {port}: {reason}. Pick another with --port.") from error


def prepare_database(home: Home, *, new_master_key: bool) -> str:
    """Run `prepare` in a process that gives its memory back. Returns the path to sign in at."""
    command = [*_PYTHON, "agentconsole.up.prepare", *(["--new-master-key"] * new_master_key)]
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


def _answers_ready(port: int) -> bool:
    with contextlib.closing(http.client.HTTPConnection(HOST, port, timeout=30)) as connection:
        try:
            connection.request("GET", "/readyz")
            return connection.getresponse().status == http.HTTPStatus.OK
        except (OSError, http.client.HTTPException):
            return False
