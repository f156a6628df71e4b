"""The restaurant group's source. Its rows are made up to today, so that "last month" has some."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import product
from random import Random
from typing import Any
from zoneinfo import ZoneInfo

from django.utils import timezone

from agentconsole.sample import SAMPLES
from core.accounts.caller import Caller
from core.accounts.models import Organization
from core.parsing import parse_yaml
from knowledge.catalog.listeners import rows_uploaded
from knowledge.catalog.models import Source
from knowledge.catalog.sources.services import save_source
from knowledge.catalog.storage.rows import insert_rows
from knowledge.catalog.storage.tables import Table

SOURCE, TEAM = "sample-restaurants", "sample-ops"
FOLDER = SAMPLES / "restaurants"
VENUES = [
    ("ven_soho", "Soho", "london"),
    ("ven_camden", "Camden", "london"),
    ("ven_borough", "Borough", "london"),
    ("ven_leeds", "Leeds", "north"),
]
REASONS = ["spoilage", "spoilage", "prep_error", "prep_error", "damage", "theft", "other"]
WARM_FRIDGE_DAYS = range(13, 27)  # of last month, in Soho
DAYS_BEFORE_LAST_MONTH = 60

Row = tuple[Any, ...]


def add_restaurants(caller: Caller) -> Iterator[str]:
    if Source.objects.filter(name=SOURCE).exists():
        return
    source, _ = save_source(caller, SOURCE, parse_yaml((FOLDER / "catalog.yaml").read_bytes()))
    spec = source.spec
    rows = made_up_rows(spec.catalog.zone)
    for dataset in spec.catalog.datasets:
        if dataset.name in rows:
            insert_rows(Table(spec, dataset), rows[dataset.name])
            rows_uploaded(spec, dataset)
    yield f"source {SOURCE}"
    team, is_new = Organization.objects.get_or_create(name=TEAM)
    if is_new:
        team.members.add(caller.user_id)
        yield f"organization {TEAM}"


def made_up_rows(zone: ZoneInfo) -> dict[str, list[Row]]:
    today, random = timezone.localdate(timezone=zone), Random(0)
    last_month = (today.replace(day=1) - timedelta(days=1)).replace(day=1)
    first = last_month - timedelta(days=DAYS_BEFORE_LAST_MONTH)
    days = [first + timedelta(days=n) for n in range((today - first).days)]

    def at(day: date, hour: int) -> datetime:
        return datetime.combine(day, time(hour), zone)

    def pounds(least: int, most: int) -> Decimal:
        return Decimal(random.randint(100 * least, 100 * most)) / 100

    waste: list[Row] = []
    orders: list[Row] = []
    for day, (venue, *_) in product(days, VENUES):
        voided = at(day, 23) if random.random() < 0.05 else None
        waste.append((venue, at(day, 22), pounds(20, 110), random.choice(REASONS), voided))
        covers = random.randint(60, 180)
        orders.append((venue, day, covers, covers * pounds(28, 42)))
    for day in (last_month.replace(day=number) for number in WARM_FRIDGE_DAYS):
        waste.append(("ven_soho", at(day, 7), pounds(250, 450), "spoilage", None))
    notes = [
        (note["venue"], at(last_month.replace(day=note["day"]), 8), note["body"])
        for note in parse_yaml((FOLDER / "incidents.yaml").read_bytes())
    ]
    return {
        "venues": [*VENUES],
        "wasteEvents": _numbered("we", waste),
        "orders": _numbered("or", orders),
        "incidentNotes": _numbered("in", notes),
    }


def _numbered(prefix: str, rows: list[Row]) -> list[Row]:
    return [(f"{prefix}_{number}", *row) for number, row in enumerate(rows, 1)]
