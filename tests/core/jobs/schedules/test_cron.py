from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import Invalid
from core.jobs.schedules.cron import Timetable
from core.jobs.schedules.forms import TimingForm, rhythm_of


@pytest.mark.parametrize(
    ("cron", "after", "times"),
    [
        # Berlin skips 02:00 to 03:00 on 29 March, and has that hour twice on 25 October.
        ("30 2 * * *", "03-28 00:00", ["03-28 01:30", "03-29 01:00", "03-30 00:30"]),
        ("0,30 2,3 * * *", "03-29 00:00", ["03-29 01:00", "03-29 01:30", "03-30 00:00"]),
        ("30 2 * * *", "10-24 12:00", ["10-25 00:30", "10-26 01:30", "10-27 01:30"]),
        ("30 2 * * *", "10-25 01:10", ["10-26 01:30", "10-27 01:30", "10-28 01:30"]),
        ("0 * * * *", "10-24 23:30", ["10-25 00:00", "10-25 01:00", "10-25 02:00"]),
    ],
)
def test_a_time_comes_once_across_a_change_of_the_clocks(cron, after, times):
    moment = datetime.fromisoformat(f"2026-{after}Z")
    found = Timetable.parse(cron, "Europe/Berlin").times_after(moment, 3)
    assert [f"{time:%m-%d %H:%M}" for time in found] == times


def test_it_is_read_as_people_type_it():
    assert Timetable.parse(" @Daily\n", "asia/tokyo ") == Timetable("0 0 * * *", "Asia/Tokyo")
    reading = Timetable.parse("0  2\t* * mon-fri", "utc").reading
    assert reading == "At 02:00 on Monday through Friday (UTC)"
    refused = {"* * * * * *": "five", "61 * * * *": "minute", "0 0 30 2 *": "day-of-month"}
    for cron, cause in (refused | {"0 0 */31 2 1#5": "No day", "1," * 200: "200"}).items():
        with pytest.raises(Invalid, match=f"cron: .*{cause}"):
            Timetable.parse(cron, "UTC")
    with pytest.raises(Invalid, match="timezone"):
        Timetable.parse("0 2 * * *", "../etc/Mars")


TERMS = ["*", "0", "1", "7", "2-5", "*/2", "3/4", "1-6/9", "L", "LW", "5L", "1#2", "L/2", "JAN", ""]
FIELD = st.lists(st.sampled_from(TERMS), min_size=1, max_size=2).map(",".join)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(FIELD, FIELD, st.sampled_from(["* *", "*/7 1,2", "5 3-9/2"]))
def test_whatever_is_taken_can_be_read_and_timed(day, weekday, clock):
    try:
        timetable = Timetable.parse(f"{clock} {day} * {weekday}", "America/Santiago")
    except Invalid:
        return
    times = timetable.times_after(now := datetime(2026, 9, 5, tzinfo=UTC), 3)
    assert timetable.reading and times == sorted(set(times)) and times[0] > now


@pytest.mark.parametrize(
    "cron", ["0 2 * * *", "5 23 * * 1-5", "0 9 * * 0", "30 0 1 * *", "0 * * * *", "00 02 * * *"]
)
def test_the_form_gives_back_the_cron_that_it_was_shown(cron):
    shown = rhythm_of(cron)
    form = TimingForm(
        {"cron": cron if shown["rhythm"] == "cron" else "", "timezone": "UTC"} | shown
    )
    assert form.is_valid() and form.cleaned_data["cron"] == cron
    assert (shown["rhythm"] == "cron") == (cron == "00 02 * * *")
