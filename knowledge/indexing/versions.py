"""Which version of a document serves. Call these in a transaction that has locked the document."""

from django.db.models import QuerySet
from django.utils import timezone

from knowledge import originals
from knowledge.indexing.listeners import announce
from knowledge.models import Document, Status, Version
from knowledge.search import index


def locking() -> QuerySet[Document]:
    """The documents that are not deleted. Each one that is read stays locked until commit."""
    return Document.objects.select_for_update(no_key=True).filter(deleted_at=None)


def locked_version(version_id: int) -> Version | None:
    """The version with its document locked, unless it has been replaced or deleted."""
    owner = Version.objects.filter(id=version_id).values("document_id")
    if document := locking().filter(id__in=owner).first():
        return document.versions.defer("text").filter(id=version_id, retired_at=None).first()
    return None


def serve(version: Version) -> None:
    """Retires every earlier version, so that one still being indexed can never take over."""
    document = version.document
    if version.number > 1:
        retire(document.versions.filter(number__lt=version.number))
    version.status, version.error = Status.READY, None
    version.save(update_fields=["status", "error", "warnings"])
    document.serving = version
    document.save(update_fields=["serving"])
    index.publish(version)
    announce(version, version.uploader.caller if version.uploader else None)


def keep_serving(unchanged: Version, serving: Version) -> None:
    """Drops a version that turned out to equal the serving one, and any between the two."""
    document = unchanged.document
    retire(document.versions.filter(number__gt=serving.number, number__lte=unchanged.number))
    if document.newest_id == unchanged.id:
        document.newest = serving
        document.save(update_fields=["newest"])
    announce(serving, unchanged.uploader.caller if unchanged.uploader else None)


def retire(versions: QuerySet[Version]) -> None:
    """Takes their text and originals. Their chunks are left to the sweep, as runs may cite them."""
    for version in versions.filter(retired_at=None).defer("text"):
        index.withdraw(version)
        if version.original_id:
            originals.drop_after_commit(version.original_id)
        version.retired_at, version.text, version.original = timezone.now(), "", None
        version.save(update_fields=["retired_at", "text", "original"])
