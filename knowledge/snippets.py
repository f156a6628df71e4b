"""Short private texts that are searched as documents are. Each is one chunk, with no file."""

from uuid import uuid4

from django.db import transaction

from knowledge.models import Chunk, Document, Status, Version
from knowledge.search import index
from knowledge.services.access import require_private


@transaction.atomic
def add_snippet(scope: str, text: str, owner_id: int) -> Chunk:
    """It is found by its words at once, and by its meaning when a worker has embedded it."""
    require_private(scope)
    document = Document.objects.create(scope=scope, source=str(uuid4()))
    version = Version.objects.create(
        document=document, number=1, status=Status.READY, uploader_id=owner_id
    )
    chunk = Chunk.objects.create(version=version, position=0, text=text, start=0, end=len(text))
    index.publish(version)
    return chunk


@transaction.atomic
def erase_snippet(chunk_id: int) -> None:
    """At once and altogether, since no run cites one."""
    for version in Version.objects.filter(chunks=chunk_id):
        index.withdraw(version)
        version.document.delete()
