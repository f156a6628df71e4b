"""Entries for reads, which no trigger can write to the audit log."""

from collections.abc import Mapping
from typing import Any

from core.accounts.caller import Caller
from core.accounts.models import AuditEntry


def record_read(caller: Caller, *, kind: str, subject_id: object, subject: str) -> None:
    record_reads(caller, kind, {subject_id: subject})


def record_reads(caller: Caller, kind: str, subjects: Mapping[Any, str]) -> None:
    """`subjects` are names, by id."""
    reading = {"actor": caller.username, "action": AuditEntry.Action.READ, "kind": kind}
    AuditEntry.objects.bulk_create(
        AuditEntry(**reading, subject_id=str(id), subject=name) for id, name in subjects.items()
    )
