"""A product whose memory and processor time the kernel caps.

Past the first cap a process is refused memory, and past the second it is killed.
"""

import math
import resource

import pytest

from tests.support.excess import (
    flooding_server,
)
from tests.support.product import Product, migrated
from tests.system.limits.sending import CPU_SECONDS, MEMORY_BYTES

SERVICES = ("web", "worker", "indexer")
CATALOG = {"datasets": [{"name": "rows", "fields": [{"name": "id", "kind": "id"}]}]}


@pytest.fixture(scope="module")
def flood():
    with flooding_server() as server:
        yield server


@pytest.fixture(scope="module")
def installation(flood):
    with Product() as product:
        migrated(product).start()
        provider = {"name": "flood", "kind": "local", "base_url": f"{flood.url}/gzip"}
        product.api("POST", "/providers", provider)
        product.api("POST", "/models", {"provider": "flood", "api_name": "m", "kind": "chat"})
        product.api("PUT", "/agents/desk/document", {"description": "Help.", "model": "flood:m"})
        product.api("POST", "/suites", {"name": "basics", "agent": "desk"})
        product.api("PUT", "/sources/ops", CATALOG)
        yield product


@pytest.fixture
def capped(installation):
    """Fails the test unless the same processes go on serving, and none ran out of memory."""
    processes = [installation.service(name) for name in SERVICES]
    for process in processes:
        process.rlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        process.rlimit(resource.RLIMIT_CORE, (0, 0))
        allowed = math.ceil(sum(process.cpu_times()[:2])) + CPU_SECONDS
        process.rlimit(resource.RLIMIT_CPU, (allowed, resource.RLIM_INFINITY))
    logged = len(installation.output)
    yield installation
    assert "MemoryError" not in installation.output[logged:]
    assert installation.api("GET", "/agents/desk")["name"] == "desk"
    assert [installation.service(name) for name in SERVICES] == processes
