"""Asking for an extraction: when a version becomes ready, and again after a failure."""

from django.db import transaction

from agents.extractors.jobs import AFRESH, extract_document
from agents.extractors.models import RETRYABLE, Extraction
from core.accounts.caller import Caller
from core.errors import Conflict, NotFound
from core.jobs import enqueue
from knowledge.indexing.listeners import when_ready
from knowledge.models import Version


@when_ready
def extract_once(version: Version, uploader: Caller | None) -> None:
    """The same file again does no work, unless that failed or it now has other labels."""
    labels = {"origin": version.document.origin, "doctype": version.document.doctype}
    if not all(labels.values()):
        return
    Extraction.objects.filter(version=version).exclude(**labels).delete()
    extraction, is_new = Extraction.objects.get_or_create(version=version, defaults=labels)
    if is_new or _reset(extraction):
        _enqueue(uploader, extraction)


@transaction.atomic
def retry_extraction(caller: Caller, extraction: Extraction) -> None:
    """It runs as `caller`, so that nobody borrows the uploader's rights."""
    if not Extraction.objects.visible_to(caller).filter(id=extraction.id).exists():
        raise NotFound(f"There is no extraction “{extraction.id}”.")
    if not _reset(extraction):
        raise Conflict("Only a failed or skipped extraction can be retried.", code="not_failed")
    _enqueue(caller, extraction)


def _reset(extraction: Extraction) -> int:
    return Extraction.objects.filter(id=extraction.id, status__in=RETRYABLE).update(**AFRESH)


def _enqueue(caller: Caller | None, extraction: Extraction) -> None:
    subject, key = str(extraction), str(extraction.id)
    enqueue(extract_document, caller, subject=subject, key=key, extraction_id=extraction.id)
