import pytest

from providers import gateway


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(gateway, "FIRST_PAUSE_SECONDS", 0)
