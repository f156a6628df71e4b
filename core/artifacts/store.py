"""Keeps each content once, through Django's default storage."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection, models, transaction
from django.http import HttpResponse

from core.artifacts.models import Artifact
from core.downloads import saved_as
from core.errors import NotFound
from core.files import may_delete_files

FOLDER = "artifacts"


def keep(content: bytes) -> Artifact:
    """Call it in the transaction that points a row at the result."""
    checksum = hashlib.sha256(content).hexdigest()
    _lock(checksum)
    artifact = Artifact.objects.filter(checksum=checksum).first()
    if artifact and default_storage.exists(artifact.file):
        return artifact
    name = f"{FOLDER}/{checksum[:2]}/{checksum}"
    default_storage.delete(name)  # a crash may have left part of it
    stored = Artifact(checksum, default_storage.save(name, ContentFile(content)), len(content))
    stored.save(force_insert=artifact is None)
    return stored


def read(artifact: Artifact) -> bytes:
    try:
        with default_storage.open(artifact.file) as file:
            return bytes(file.read())
    except FileNotFoundError:
        message = f"The artifact {artifact} is missing from storage."
        raise NotFound(message, code="artifact_missing") from None


def download(artifact: Artifact, file_name: str, content_type: str) -> HttpResponse:
    """The view has checked who is asking."""
    headers = saved_as(file_name, content_type) | {"X-Content-Type-Options": "nosniff"}
    return HttpResponse(read(artifact), headers=headers)


def collect_unused() -> None:
    for checksum in list(_unused().values_list("checksum", flat=True)):
        with transaction.atomic():
            if not may_delete_files():
                return
            _lock(checksum)
            for artifact in _unused().filter(checksum=checksum):
                artifact.delete()
                default_storage.delete(artifact.file)
    for name in _files_without_rows():
        checksum = name.rpartition("/")[2]
        with transaction.atomic():
            _lock(checksum)  # waits for a writer that has yet to commit
            if may_delete_files() and not Artifact.objects.filter(checksum=checksum).exists():
                default_storage.delete(name)


def _files_without_rows() -> Iterator[str]:
    """A transaction that is rolled back leaves one."""
    with suppress(FileNotFoundError):
        for start in default_storage.listdir(FOLDER)[0]:
            known = Artifact.objects.filter(checksum__startswith=start)
            _, names = default_storage.listdir(f"{FOLDER}/{start}")
            stored = {f"{FOLDER}/{start}/{name}" for name in names}
            yield from stored.difference(known.values_list("file", flat=True))


def _unused() -> models.QuerySet[Artifact]:
    unused = Artifact.objects.all()
    for link in Artifact._meta.get_fields(include_hidden=True):
        if isinstance(link, models.ManyToOneRel):
            users = link.field.model._base_manager.filter(
                **{link.field.name: models.OuterRef("pk")}
            )
            unused = unused.exclude(models.Exists(users))
    return unused


def _lock(checksum: str) -> None:
    """Keeps a writer from counting on a file that is being collected."""
    with connection.cursor() as cursor:
        name = f"artifact {checksum}"
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])
