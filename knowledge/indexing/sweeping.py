"""Removes what is left of replaced versions and deleted documents."""

from datetime import timedelta
from typing import TypeVar

from django.db import models
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from knowledge import originals
from knowledge.models import Chunk, Document, Original, Version

# A run may have found a chunk, and not yet have stored its citation.
GRACE = timedelta(minutes=10)
_BATCH = 1000

Row = TypeVar("Row", bound=models.Model)


def sweep() -> None:
    long_ago = timezone.now() - GRACE
    retired = Version.objects.filter(retired_at__lt=long_ago)
    _delete_unreferenced(Chunk.objects.filter(version__in=retired))
    _delete_unreferenced(retired.filter(chunks=None))
    _delete_unreferenced(Document.objects.filter(deleted_at__lt=long_ago, versions=None))
    for checksum in _unreferenced(Original.objects.all()).values_list("pk", flat=True):
        originals.drop_if_unused(checksum)


def _delete_unreferenced(rows: QuerySet[Row]) -> None:
    free = _unreferenced(rows).order_by().values_list("pk", flat=True)
    while batch := list(free[:_BATCH]):
        rows.model._base_manager.filter(pk__in=batch).only("pk").delete()


def _unreferenced(rows: QuerySet[Row]) -> QuerySet[Row]:
    """Those that no row protects, in this app or in one above it."""
    for link in rows.model._meta.get_fields(include_hidden=True):
        if isinstance(link, models.ManyToOneRel) and link.on_delete is models.PROTECT:
            referrers = link.field.model._base_manager.filter(**{link.field.name: OuterRef("pk")})
            rows = rows.exclude(Exists(referrers))
    return rows
