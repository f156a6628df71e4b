"""Files in an S3 bucket. Only Django's storage setting names it, so boto loads only if needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from s3transfer.exceptions import RetriesExceededError
from storages.backends.s3 import S3Storage

from core.errors import StorageUnavailable


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError, RetriesExceededError) as error:
        raise StorageUnavailable(f"The S3 storage cannot be used: {error}") from error


class Bucket(S3Storage):
    """Like a folder on disk, it fails with an OSError, and keeps large files out of memory."""

    max_memory_size = 1 << 20
    transfer_config = TransferConfig(use_threads=False)  # each thread would hold a part of 8 MB
    # A request may be waiting, in a transaction.
    client_config = Config(
        connect_timeout=5, read_timeout=20, retries={"mode": "standard", "total_max_attempts": 3}
    )
    object_parameters = {"ContentType": "application/octet-stream"}  # not what an uploader says
    security_token = None  # one in the environment belongs to other keys

    @cached_property
    def connection(self) -> Any:
        """Shared by threads. Each request has a new one, which would load boto's model anew."""
        return super().connection

    @_as_os_errors()
    def _open(self, name: str, mode: str = "rb") -> File[bytes]:
        return super()._open(name, mode).open()  # which downloads it, so reading cannot fail

    _save = _as_os_errors()(S3Storage._save)
    delete = _as_os_errors()(S3Storage.delete)
    exists = _as_os_errors()(S3Storage.exists)
    listdir = _as_os_errors()(S3Storage.listdir)
    size = _as_os_errors()(S3Storage.size)
