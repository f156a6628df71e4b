"""Chromium, through Playwright's sync API.

An uncaught error in any page fails the test, and so does a violation of its content security
policy.

While Playwright is open it keeps an event loop running in this thread, which async tests and
Django's ORM both refuse. So tests that use the browser run together, and it is closed before
any other test.
"""

import contextlib
import functools

import pytest

from tests.support.install import chromium_on_path

_PATIENCE_MS = 20_000
_REPORT_VIOLATIONS = """
addEventListener("securitypolicyviolation", (event) => reportError(new Error(
  `${event.effectiveDirective} refused ${event.blockedURI} in ${event.documentURI}, ` +
  `at ${event.sourceFile}:${event.lineNumber}`
)));
"""
_open = contextlib.ExitStack()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: "browser" in item.fixturenames)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(nextitem):
    try:
        return (yield)
    finally:
        if nextitem is None or "browser" not in nextitem.fixturenames:
            _open.close()


@functools.cache
def _chromium():
    from playwright.sync_api import expect, sync_playwright  # slow to load

    expect.set_options(timeout=_PATIENCE_MS)
    _open.callback(_chromium.cache_clear)
    return _open.enter_context(sync_playwright()).chromium.launch(
        executable_path=chromium_on_path()
    )


@pytest.fixture
def browser():
    return _chromium()


@pytest.fixture
def new_page(browser):
    """Opens a page with cookies of its own. Takes the options of Playwright's `new_context`."""
    contexts, errors = [], []

    def open_page(**options):
        context = browser.new_context(**options)
        context.set_default_timeout(_PATIENCE_MS)
        context.add_init_script(_REPORT_VIOLATIONS)
        context.on("weberror", lambda event: errors.append(event.error.stack or str(event.error)))
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not errors, "uncaught in the page:\n" + "\n".join(errors)


@pytest.fixture
def page(new_page):
    return new_page()
