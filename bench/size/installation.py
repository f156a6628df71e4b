"""A running installation of one size, loaded now or on an earlier occasion."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django

from bench.processes import until
from bench.product import Product
from bench.report import progress
from bench.size.figures import Survey
from bench.size.plan import NEWCOMER


def survey_at(homes: Path, runs: int, only: str) -> Survey:
    with installation(homes, runs) as product:
        from bench.size.surveying import survey

        progress(f"Visiting the pages with {runs:,} runs")
        return survey(product, only)


@contextmanager
def installation(homes: Path, runs: int) -> Iterator[Product]:
    """Sets Django up on it, so a process can enter only one."""
    home, finished = homes / str(runs), homes / f"{runs}.loaded"
    if home.exists() and not finished.exists():
        raise SystemExit(f"The loading of {home} did not finish. Delete it, and try again.")
    with Product(str(home)) as product:
        product.start("--no-backup")
        os.environ.clear()
        os.environ.update(product.environment, DJANGO_SETTINGS_MODULE="agentconsole.settings")
        django.setup()
        from bench.size.loading import Shape, load

        if not finished.exists():
            load(product, Shape(runs))
            finished.touch()
            product.start("--no-backup")
        _catch_up()
        yield product


def _catch_up() -> None:
    """Has the chores done that a running installation would be up to date with."""
    from django.db import connection, transaction

    from agentconsole.overview.tasks import tally_past_days
    from agents.spending.models import Budget, Charge
    from core.jobs.models import Job

    Charge.objects.filter(user__username=NEWCOMER).delete()  # those of earlier surveys' searches
    progress("Tallying past days")
    tally_past_days()
    until(lambda: not Job.objects.unfinished().filter(kind="tally_usage").exists(), 1800)
    with transaction.atomic():
        for budget in Budget.objects.locked():
            budget.advance_tally()
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE overview_tally, overview_subtotal")
