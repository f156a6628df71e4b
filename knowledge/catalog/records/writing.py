"""Stores records: all of them or none, and once for each idempotency key."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db import transaction
from psycopg.sql import SQL, Identifier, Placeholder

from core.errors import Conflict
from knowledge.catalog.definition import Dataset, Field
from knowledge.catalog.models import RecordWrite, Source
from knowledge.catalog.query.rejections import Problem, Rejected
from knowledge.catalog.records.checking import Record, checked_records, writable_named
from knowledge.catalog.records.confining import Confinement
from knowledge.catalog.retrieval.jobs import rows_changed
from knowledge.catalog.scope import Scope
from knowledge.catalog.sources.services import locked
from knowledge.catalog.storage.layout import writing
from knowledge.catalog.storage.tables import Table, as_parameter

MAX_BYTES = 1 << 20

_UPSERT = SQL("""
    INSERT INTO {table} AS stored ({columns}) VALUES {rows}
    ON CONFLICT ({key}) DO UPDATE SET ({columns}, _version) = ({new}, stored._version + 1)
    RETURNING {key}, _version, lastval()
""")


def write_records(
    scope: Scope,
    name: str,
    given: Sequence[tuple[str, Mapping[str, Any]]],
    *,
    may_replace: bool,
    idempotency_key: str,
) -> RecordWrite:
    """`given` has each record's id and value. Raises Rejected."""
    dataset, key = writable_named(scope, name)
    request = json.dumps([name, may_replace, given], sort_keys=True, ensure_ascii=False).encode()
    if len(request) > MAX_BYTES:
        message = f"One write may hold {MAX_BYTES >> 20} MiB. Split it."
        raise Rejected(Problem("limit_exceeded", "/records", message))
    write = RecordWrite(
        source_id=scope.source.id,
        user_id=scope.caller.user_id,
        username=scope.caller.username,
        agent=scope.use.agent,
        dataset=name,
        idempotency_key=idempotency_key,
        request_digest=hashlib.sha256(request).hexdigest(),
        scope=scope.visible_reach(),
    )
    with transaction.atomic():
        # Uploads take this lock too, so rows are numbered in the order in which they commit.
        source = locked(Source(pk=scope.source.id, name=scope.source.name))
        if earlier := _made_before(scope, write):
            return earlier
        if source.version != scope.source.version:
            raise Conflict("The catalog has just changed. Try again.", code="catalog_changed")
        records = checked_records(scope, dataset, key, given)
        confinement = Confinement(scope, dataset, key, records)
        plain, hidden = confinement.clashes(may_replace=may_replace)
        _refuse(plain)
        write.records, write.last_row = _put(scope, dataset, key, records)
        _refuse(confinement.strays())
        # Last, so that nobody can ask whether a hidden id exists without storing it if it does not.
        _refuse(hidden)
        write.save()
        rows_changed(scope.source, dataset)
    return write


def _made_before(scope: Scope, write: RecordWrite) -> RecordWrite | None:
    earlier = RecordWrite.objects.filter(
        source_id=write.source_id,
        user_id=scope.caller.user_id,
        idempotency_key=write.idempotency_key,
    ).first()
    if earlier and earlier.request_digest != write.request_digest:
        message = "This key was used for a different write. Give each write a key of its own."
        raise Rejected(Problem("idempotency_conflict", "/idempotencyKey", message))
    return earlier


def _put(
    scope: Scope, dataset: Dataset, key: Field, records: Mapping[str, Record]
) -> tuple[list[dict[str, Any]], int]:
    """Each id with its version, and the highest `_row`. A hidden field keeps its value."""
    fields = scope.fields(dataset)
    row = SQL("({})").format(SQL(", ").join(Placeholder() * len(fields)))
    statement = _UPSERT.format(
        table=Table(scope.source, dataset).name,
        columns=SQL(", ").join(Identifier(field.name) for field in fields),
        rows=SQL(", ").join([row] * len(records)),
        key=Identifier(key.name),
        new=SQL(", ").join(Identifier("excluded", field.name) for field in fields),
    )
    values = [as_parameter(f, record[f.name]) for record in records.values() for f in fields]
    with writing() as cursor:
        stored = cursor.execute(statement, values, prepare=False).fetchall()
    versions = {id: version for id, version, _ in stored}
    return [{"id": id, "version": versions[id]} for id in records], max(n for *_, n in stored)


def _refuse(problems: Iterable[Problem]) -> None:
    if found := list(problems):
        raise Rejected(*found)
