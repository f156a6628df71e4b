import pytest

from providers.wire.sdks import sdk_for


@pytest.fixture(autouse=True)
def fresh_sdks():
    """A client is kept, with whatever settings and environment a test made it under."""
    sdk_for.cache_clear()
    yield
    sdk_for.cache_clear()
