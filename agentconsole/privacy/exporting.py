"""One person's data as a zip: a file of JSON lines for each table, and their attachments."""

import json
import shutil
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.core.files.storage import default_storage
from django.core.serializers.json import DjangoJSONEncoder
from django.http import FileResponse
from django.utils.text import get_valid_filename

from agentconsole.privacy.rules import PROFILE, RULES, Rule, conversations_of
from agents.runs.models import Attachment, Run
from agents.runs.retrieval.reading import Reading
from agents.runs.serializers import StepSerializer
from core import progress
from core.accounts.caller import Caller
from core.accounts.models import User
from core.accounts.services import record_read
from knowledge.downloads import StreamedFile


def export_person(caller: Caller, person: User) -> FileResponse:
    """It holds only what the person may read themselves, whoever asks."""
    if person.id != caller.user_id:
        caller.require_admin("export another person's data")
    record_read(caller, kind="personal data", subject_id=person.id, subject=person.username)
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        _write(archive, "profile", User.objects.filter(id=person.id).values(*PROFILE.split()))
        for rule in RULES:
            if rule.exported and (rows := _readable(rule, person)).exists():
                name = f"{rule.table}.{rule.path}".lower().replace("__", "-")
                _write(archive, name, rows.values(*rule.exported.split()).iterator())
        _write(archive, "steps", _steps_of(person.caller))
        _write_attachments(archive, person)
    file.seek(0)
    return StreamedFile(
        file,
        as_attachment=True,
        filename=f"{person.username}-data.zip",
        headers={"Cache-Control": "private, no-store"},
    )


def _readable(rule: Rule, person: User) -> Any:
    rows = rule.rows_of(person)
    return rows.filter(rule.readable(person.caller)) if rule.readable else rows


def _write(archive: ZipFile, name: str, rows: Iterable[Any]) -> None:
    with archive.open(f"{name}.jsonl", "w", force_zip64=True) as file:
        for row in progress.each(rows, "Gathering the data"):
            file.write(f"{json.dumps(row, cls=DjangoJSONEncoder, ensure_ascii=False)}\n".encode())


def _steps_of(person: Caller) -> Iterator[dict[str, Any]]:
    runs = Run.objects.filter(conversation__in=conversations_of(person))
    for run in runs.prefetch_related("stored_steps").iterator(chunk_size=100):
        for step in Reading(person, run).steps:
            yield {"run": run.id, **StepSerializer(step).data}


def _write_attachments(archive: ZipFile, person: User) -> None:
    attachments = Attachment.objects.visible_to(person.caller)
    rows = attachments.select_related("document__newest__original").iterator(20)
    for attachment in progress.each(rows, "Packing attachments"):
        name = attachment.name if attachment.document_id else attachment.image_name
        path = "attachments/" + get_valid_filename(f"{attachment.id}-{name}")
        if not attachment.document_id:
            archive.writestr(path, bytes(attachment.image))
        elif attachment.version and (original := attachment.version.original):
            try:
                with (
                    default_storage.open(str(original.file)) as kept,
                    archive.open(path, "w") as to,
                ):
                    shutil.copyfileobj(kept, to)
            except FileNotFoundError:
                archive.writestr(f"{path}.missing.txt", "This file is missing from storage.")
