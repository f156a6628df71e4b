"""Run by test_generated_requests.py, in a process that it leaves fenced in."""

import os
import re
import socket
import subprocess
import sys
from collections import Counter
from contextlib import suppress

import psycopg
import pytest
import requests
import schemathesis
from requests.exceptions import InvalidHeader

from tests.core.api.generated.cases import cases_for
from tests.core.api.generated.faults import fault_in
from tests.core.api.generated.rows import furnish
from tests.core.api.generated.snapshot import Snapshot
from tests.support.fence import LOOPBACK, REFUSAL, put_up_fence

ONLY = os.environ.get("AGENTCONSOLE_TEST_OPERATIONS", "")
# Files and tables that are dropped do not come back with the rows, so removals go last.
METHODS = ["GET", "POST", "PATCH", "PUT", "DELETE"]


@pytest.fixture
def fence(settings, session_home, door, scripted_server, mcp_server, receiver):
    settings.STDIO_COMMANDS = []
    urls = [door.url, scripted_server.url, mcp_server.url, receiver.url]
    with socket.create_server((LOOPBACK, 0)) as outside:
        put_up_fence(session_home.sockets_folder, urls)
        host, port = outside.getsockname()
        for attempt in (
            lambda: socket.getaddrinfo("localhost", port),
            lambda: socket.create_connection((host, port)),
            lambda: psycopg.connect(host=host, port=port, connect_timeout=2),
            lambda: subprocess.run([sys.executable, "-c", ""]),
        ):
            with pytest.raises((OSError, psycopg.Error), match=REFUSAL):
                attempt()


@pytest.fixture
def rows(fence, admin, member, door, library, studio, scripted, mcp_server, receiver):
    urls = scripted.base_url(), mcp_server.url, receiver.url
    return furnish(admin, door, library, studio, *urls)


class Sweep:
    def __init__(self, rows, url, caplog):
        self.rows, self.url, self.caplog = rows, url, caplog
        self.snapshot, self.faults = Snapshot(), []
        self.session = requests.Session()
        self.session.trust_env = False

    def statuses_of(self, operation, reader):
        """After each write, `reader` must be able to show what was stored."""
        method, values = operation.method.upper(), self.rows.values_for(operation.path)
        statuses = Counter()
        for case in cases_for(operation, values, self.rows.body_for(method, operation.path)):
            with suppress(UnicodeEncodeError, InvalidHeader):  # HTTP cannot carry it
                response = self.send(case)
                statuses[response.status_code] += 1
                if response.ok and method not in ("GET", "DELETE"):
                    if reader:
                        self.send(reader.Case(path_parameters=dict(values)))
                    self.snapshot.restore()
        if method == "DELETE":
            self.snapshot.restore()
        print(operation.label, dict(statuses), flush=True)
        return set(statuses)

    def send(self, case):
        self.caplog.clear()
        is_webhook = case.path == "/api/v1/webhooks/{name}/runs"
        token = self.rows.webhook_secret if is_webhook else self.rows.admin.token
        request = case.as_transport_kwargs(self.url, {"Authorization": f"Bearer {token}"})
        response = self.session.request(**request, timeout=120, allow_redirects=False)
        if fault := fault_in(response):
            self.faults.append(f"{case.operation.label}: {fault}")
            sent = f"{response.request.path_url:.300} {response.request.body!r:.1000}"
            print(f"FAULT {self.faults[-1]}\n{sent}\n{self.caplog.text[-2000:]}", flush=True)
        return response


def test_every_operation(rows, door, caplog):
    schema = schemathesis.openapi.from_dict(rows.admin.api("GET", "/openapi.json"))
    schema.config.generation.update(with_security_parameters=False)  # or it leaves the token out
    operations = [result.ok() for result in schema.get_all_operations()]
    readers = {each.path: each for each in operations if each.method.upper() == "GET"}
    chosen = [each for each in operations if re.search(ONLY, each.label)]
    chosen.sort(key=lambda each: (METHODS.index(each.method.upper()), -each.path.count("/")))
    sweep = Sweep(rows, door.url, caplog)
    seen = {each.label: sweep.statuses_of(each, readers.get(each.path)) for each in chosen}
    assert seen and not sweep.faults
    unreached = [label for label, statuses in seen.items() if statuses <= {401, 403, 404}]
    assert not unreached, "rows.py has no row for these"
