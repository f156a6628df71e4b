import gc

import pytest

pytest_plugins = [
    "tests.support.services",
    "tests.support.emptying",
    "tests.support.scripted",
    "tests.support.cast",
    "tests.support.embedding",
    "tests.support.jobs",
    "tests.support.flows",
    "tests.support.library",
    "tests.support.mcp_server",
    "tests.support.receiver",
    "tests.support.collector",
    "tests.support.web",
    "tests.support.ag_ui",
    "tests.support.product",
    "tests.support.browser",
    "tests.support.mailbox",
    "tests.support.identity",
]


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the slow tests marked 'full'")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        for item in items:
            if item.get_closest_marker("full"):
                item.add_marker(pytest.mark.skip(reason="needs --full"))


def pytest_collection_finish():
    gc.freeze()  # all that is loaded stays for good, so the collector need not walk it
