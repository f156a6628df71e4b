"""The whole product, started as a person starts it and driven from outside."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from functools import cached_property
from pathlib import Path

import httpx2
import psutil
import pytest

from agentconsole.home import Home

AGENTCONSOLE = Path(sys.executable).with_name("agentconsole")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(probe, seconds=90):
    """The first true value that `probe` returns."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.1)
    return value


class Product:
    """An installation of its own. Leaving the `with` block stops and deletes it."""

    def __init__(self, home_name="home", **environment):
        # Not under TMPDIR, which PostgreSQL's account may be unable to enter.
        self.folder = Path(tempfile.mkdtemp(prefix="agentconsole-product-", dir="/tmp")).resolve()
        self.folder.chmod(0o755)
        self.home = Home(self.folder / home_name)
        self.environment = {**os.environ, "AGENTCONSOLE_HOME": str(self.home.path), **environment}
        self.environment.pop("DJANGO_SETTINGS_MODULE", None)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self, *arguments, program=(AGENTCONSOLE, "up"), **options):
        command = [*program, "--port", str(self.port), *arguments]
        with (self.folder / "output").open("w") as output:
            self.process = subprocess.Popen(
                command, env=self.environment, stdout=output, stderr=output, **options
            )
        until(lambda: "is ready at" in self.output or self.process.poll() is not None, 600)
        assert self.process.poll() is None, self.output
        return self

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()

    @property
    def output(self):
        """All that it has printed since it was last started, tracebacks included."""
        return (self.folder / "output").read_text()

    def processes(self):
        supervisor = psutil.Process(self.process.pid)
        return [supervisor, *supervisor.children(recursive=True)]

    def is_ready(self):
        with contextlib.suppress(httpx2.TransportError):
            return httpx2.get(f"{self.url}/readyz", trust_env=False).is_success
        return False

    def run(self, *words):
        """Run `agentconsole WORDS` on this installation, whether or not it succeeds."""
        return subprocess.run(
            [AGENTCONSOLE, *words], env=self.environment, capture_output=True, text=True
        )

    def command(self, *words):
        """What `agentconsole WORDS` prints. It must succeed."""
        done = self.run(*words)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def sign_in_link(self, username="admin"):
        return self.command("signin", username, "--url", self.url)

    @cached_property
    def token(self):
        """The admin's."""
        return self.command("token", "create", "admin")

    def request(self, method, path, body=None, *, token=None, **options):
        """The response from `/api/v1` + `path`, whatever its status."""
        headers = {"Authorization": f"Bearer {token or self.token}", **options.pop("headers", {})}
        url = f"{self.url}/api/v1{path}"
        return httpx2.request(
            method, url, json=body, headers=headers, timeout=60, trust_env=False, **options
        )

    def api(self, method, path, body=None, **options):
        """The JSON from `/api/v1` + `path`, or None if there is none. It must succeed."""
        response = self.request(method, path, body, **options)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None


@pytest.fixture(scope="session")
def product():
    """Shared by the whole test run, so give what you create in it a name of its own."""
    with Product() as product:
        yield product.start()
