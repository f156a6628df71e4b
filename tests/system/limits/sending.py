"""Sends too much, and reads the refusal."""

import sys

import httpx2
import pytest

from bench.product import LOOPBACK
from tests.support.product import until

MARKS = [
    pytest.mark.full,
    pytest.mark.xdist_group("limits"),
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps another process"),
]

MEMORY_BYTES = 1 << 30  # for each process, with its code and its threads' stacks
CPU_SECONDS = 20  # for each process in each test

JSON, YAML, FORM = "application/json", "application/yaml", "application/x-www-form-urlencoded"


def cases(**named):
    """Parameters under a name, since pytest would put megabytes in a test's id."""
    return [pytest.param(*values, id=name) for name, values in named.items()]


def send(product, line, content=None, media_type=JSON, **options):
    method, path = line.split()
    headers = {"Authorization": f"Bearer {product.token}"}
    if content is not None:
        headers["Content-Type"] = media_type
    return httpx2.request(
        method,
        product.url + path,
        content=content,
        headers=headers | options.pop("headers", {}),
        timeout=120,
        **LOOPBACK,
        **options,
    )


def assert_refused(response, status, limit):
    assert response.status_code == status, response.text[:1000]
    assert limit in response.json()["error"]["message"]
    assert len(response.content) < 10_000


def settled(product, path):
    def ended():
        shown = product.api("GET", path)
        return shown["status"] not in ("queued", "indexing", "running") and shown

    return until(ended, 120)
