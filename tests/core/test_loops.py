import pytest

from core import loops


@pytest.mark.parametrize(("now", "wakes_at"), [(100, 110), (103, 110), (108, 110), (109.5, 120)])
def test_all_wake_on_the_same_tick_and_none_twice(monkeypatch, now, wakes_at):
    monkeypatch.setattr(loops.time, "monotonic", lambda: now)
    assert now + loops.until_next_tick(10) == wakes_at
