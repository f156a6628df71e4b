"""The whole product, as the benchmarks start it."""

import pytest

from agentconsole.up.claim import claim
from bench.processes import free_port, until
from bench.product import Product
from core.vault.keys import generate_master_key
from tests.support.cluster import copy_migrated_cluster

__all__ = ["Product", "add_desk_with_state", "free_port", "migrated", "product", "until"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process takes all the tests that share the product, so that it starts only once."""
    for item in items:
        if "product" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("product"))


def migrated(product):
    """Spares a new product most of its first start, by giving it a database and a master key."""
    with claim(product.home):
        copy_migrated_cluster(product.home)
    product.home.master_key_file.write_text(generate_master_key())
    return product


def add_desk_with_state(product, scripted):
    """The agent `desk`, on a provider whose sealed key is `sk-kept`."""
    provider = {"name": "p", "kind": "openai-compatible", "base_url": scripted.base_url()}
    product.api("POST", "/providers", provider)
    product.api("PUT", "/providers/p/key", {"api_key": "sk-kept"})
    product.api("POST", "/models", {"provider": "p", "api_name": "plain"})
    agent = {"description": "Be brief.", "model": "p:plain", "state": {"namespace": "desk"}}
    product.api("PUT", "/agents/desk/document", agent)


@pytest.fixture(scope="session")
def product():
    """Shared by the whole test run, so give what you create in it a name of its own."""
    with Product() as product:
        yield migrated(product).start()
