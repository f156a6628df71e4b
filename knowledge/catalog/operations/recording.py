"""put_records."""

from typing import Any, Literal

import pydantic

from knowledge.catalog.models.write import MAX_KEY_LENGTH
from knowledge.catalog.operations.registry import Arguments, operation
from knowledge.catalog.records.writing import write_records
from knowledge.catalog.scope import Scope
from providers.messages import Json

MAX_RECORDS = 100


class GivenRecord(Arguments):
    id: str = pydantic.Field(min_length=1)
    value: dict[str, Any] = pydantic.Field(description="Its other fields, by name.")


class RecordsToPut(Arguments):
    dataset: str
    mode: Literal["insert", "replace"] = pydantic.Field(
        "insert", description="`replace` also overwrites a record that has the same id."
    )
    records: list[GivenRecord] = pydantic.Field(min_length=1, max_length=MAX_RECORDS)
    embedding_policy: Literal["catalog"] = "catalog"
    idempotency_key: str = pydantic.Field(
        min_length=1,
        max_length=MAX_KEY_LENGTH,
        description="Unique to this write. Sending the same write again stores nothing more.",
    )


def _may_write_any(scope: Scope) -> bool:
    return any(map(scope.may_write, scope.datasets()))


@operation(RecordsToPut, writes=True, is_offered=_may_write_any)
def put_records(scope: Scope, arguments: RecordsToPut) -> Json:
    """Stores typed records in a writable dataset, all or none. Write decimals and money as strings,
    and a field of kind evidence as [{"executionReceipt": …}], from the queries that support the
    record. Claim no more than they show. Pass the watermark that you get as a query's
    `afterWrite`, and that query is sure to see these records."""
    write = write_records(
        scope,
        arguments.dataset,
        [(record.id, record.value) for record in arguments.records],
        may_replace=arguments.mode == "replace",
        idempotency_key=arguments.idempotency_key,
    )
    dataset = scope.dataset(write.dataset)
    return {
        "status": "accepted",
        "writeReceipt": {
            "recordVersion": max(record["version"] for record in write.records),
            "records": write.records,
            "watermark": write.watermark,
            "embeddingState": "pending" if dataset and scope.embeddings(dataset) else "none",
        },
    }
