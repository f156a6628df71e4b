from django.db import transaction

from core.errors import AppError
from core.jobs import RunningJob, job_kind
from core.text import storable_json
from knowledge.indexing import versions
from knowledge.indexing.secrecy import folder_is_open
from knowledge.indexing.steps import Indexing
from knowledge.models import Status, Version


@transaction.atomic
def _fail(error: AppError, version_id: int) -> None:
    version = versions.locked_version(version_id)
    if version is None or version.status == Status.READY:
        return
    version.status, version.error = Status.FAILED, storable_json(error.as_json())
    version.save(update_fields=["status", "error"])
    if version.document.newest_id != version_id:
        versions.retire(Version.objects.filter(id=version_id))


@transaction.atomic
def _queue_again(version_id: int) -> None:
    version = versions.locked_version(version_id)
    if version and version.status == Status.FAILED:
        version.status, version.error = Status.QUEUED, None
        version.save(update_fields=["status", "error"])


@job_kind(
    "index_document",
    queue="indexing",
    max_attempts=5,
    on_give_up=_fail,
    on_retry=_queue_again,
    shown_if=folder_is_open(Version, "version_id", "document__scope"),
)
def index_document(job: RunningJob, version_id: int) -> None:
    Indexing(job, version_id).run()
