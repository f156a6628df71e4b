"""Schemathesis, over every operation of the OpenAPI document.

AGENTCONSOLE_TEST_EXAMPLES raises the number of requests, and AGENTCONSOLE_TEST_SEED varies them.
AGENTCONSOLE_TEST_OPERATIONS picks operations by a pattern, such as `^PUT /api/v1/agents`.
"""

import subprocess
import sys
from pathlib import Path

import pytest
from httpx2 import Response

from tests.core.api.generated.faults import fault_in

SWEEP = Path(__file__).parent / "generated" / "sweep.py"


@pytest.mark.full
@pytest.mark.timeout(0)  # the sweep gives each request a time of its own
def test_no_generated_request_is_answered_with_a_fault():
    """In a process of its own, which stays fenced in until it ends."""
    options = ["-qs", "-pno:schemathesis", "--timeout=0", "--show-capture=no", "--tb=short"]
    assert subprocess.run([sys.executable, "-m", "pytest", SWEEP, *options]).returncode == 0


def test_only_a_refusal_or_a_failure_elsewhere_is_no_fault():
    def error(status, code):
        return Response(status, json={"error": {"code": code, "message": "No."}})

    assert not fault_in(error(400, "invalid")) and not fault_in(error(502, "provider_unavailable"))
    assert fault_in(error(500, "internal_error")) and fault_in(error(502, "internal_error"))
    assert fault_in(error(400, "")) and fault_in(Response(404, html="<h1>Not found</h1>"))
    stream = {"Content-Type": "text/event-stream"}
    assert fault_in(Response(200, headers=stream, text='data: {"code":"internal_error"}'))
