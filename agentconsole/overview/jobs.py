"""Tallies each day once it is over, and again for as long as one of its runs goes on."""

from datetime import date, timedelta

from django.db.models import Max
from django.utils import timezone

from agentconsole.overview import sources
from agentconsole.overview.models import TalliedDay, Tally
from agents.runs.models import UNFINISHED
from agents.spending.models.budget import TALLY_LAG
from core.jobs import RunningJob, job_kind

MAX_DAYS = 90
DAY = timedelta(days=1)
_KEYS = ("day", "agent_id", "agent_name", "model", "user_id")


def first_untallied_day() -> date:
    last = TalliedDay.objects.aggregate(last=Max("day"))["last"]
    return last + DAY if last else date.min


def days_to_tally() -> list[date]:
    """Oldest first, so that no day ahead of the last tallied one is missing."""
    today = (timezone.now() - TALLY_LAG).date()
    settled = set(TalliedDay.objects.filter(is_settled=True).values_list("day", flat=True))
    return [day for ago in range(MAX_DAYS, 0, -1) if (day := today - ago * DAY) not in settled]


@job_kind("tally_usage")
def tally_usage(job: RunningJob) -> None:
    days = days_to_tally()
    for done, day in enumerate(days):
        job.report(done, len(days))
        with job.committing():
            _tally(day)
    oldest = timezone.now().date() - (MAX_DAYS + 1) * DAY
    with job.committing():
        Tally.objects.filter(day__lt=oldest).delete()
        TalliedDay.objects.filter(day__lt=oldest).delete()


def _tally(day: date) -> None:
    runs = sources.runs(day, day + DAY)
    # Asked first, so that a run which ends meanwhile leaves the day to be tallied again.
    is_settled = not runs.rows.filter(status__in=UNFINISHED).exists()
    totals = sources.add_up([runs, sources.charges(day, day + DAY)], *_KEYS)
    rows = [
        Tally(
            **dict(zip(_KEYS, keys, strict=True)),
            **{name: getattr(figures, name) for name in (*sources.TALLIED, "slowest_seconds")},
        )
        for keys, figures in totals.items()
    ]
    Tally.objects.filter(day=day).delete()
    Tally.objects.bulk_create(rows, batch_size=1000)
    TalliedDay(day, is_settled).save()
