"""The whole product, as the benchmarks start it."""

import pytest

from bench.processes import free_port, until
from bench.product import Product

__all__ = ["Product", "free_port", "product", "until"]


@pytest.fixture(scope="session")
def product():
    """Shared by the whole test run, so give what you create in it a name of its own."""
    with Product() as product:
        yield product.start()
