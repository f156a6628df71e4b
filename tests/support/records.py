"""A source with notes to search and a memory to write, beside the kitchen's waste."""

from io import BytesIO

from knowledge.catalog.sources.services import save_source
from knowledge.catalog.uploads.loading import load_rows
from tests.support.queries import CATALOG, VENUES, add_rows

AT_A_VENUE = {
    "capability": "inventory",
    "edges": [{"name": "venue", "field": "venueId", "target": "venues"}],
    "partitions": {"region": "venue.region"},
}
NOTES = AT_A_VENUE | {
    "name": "notes",
    "fields": [
        {"name": "id", "kind": "id"},
        {"name": "body", "kind": "text"},
        {"name": "venueId", "kind": "id"},
        {"name": "remark", "kind": "text", "capability": "leases"},
    ],
    "embeddings": [
        {"name": "body", "fields": ["body"], "version": 2},
        {"name": "remarks", "fields": ["remark"]},
    ],
}
MEMORY = AT_A_VENUE | {
    "name": "memory",
    "writable": True,
    "fields": [
        {"name": "id", "kind": "id"},
        {"name": "statement", "kind": "text", "required": True},
        {"name": "confidence", "kind": "enum", "values": ["low", "high"]},
        {"name": "cost", "kind": "money", "currency": "GBP"},
        {"name": "venueId", "kind": "id"},
        {"name": "evidence", "kind": "evidence"},
        {"name": "limitations", "kind": "textList"},
        {"name": "verdict", "kind": "text", "capability": "leases"},
    ],
    "embeddings": [{"name": "claims", "fields": ["statement", "limitations"]}],
}


def save(owner, notes=NOTES, memory=MEMORY, **options):
    venues, *others = CATALOG["datasets"]
    datasets = [venues | {"writable": True}, *others, notes, memory]
    return save_source(owner.caller, "ops", CATALOG | {"datasets": datasets}, **options)[0]


def open_kitchen(owner):
    source = save(owner)
    add_rows(source, "venues", VENUES)
    return source


def upload_notes(owner, source, *notes, replace=False):
    """Each is an id, a body and a venue."""
    lines = ["id,body,venueId,remark", *(f"{id},{body},{venue}," for id, body, venue in notes)]
    file = BytesIO("\n".join(lines).encode())
    file.name = "notes.csv"
    load_rows(owner.caller, source, "notes", file, replace=replace)


def claim(id, statement="The fridge is warm", **value):
    return {"id": id, "value": {"statement": statement, "venueId": "soho", **value}}


def put(person, *records, key="k", **keys):
    body = {"dataset": "memory", "records": list(records), "idempotencyKey": key, **keys}
    return person.api("POST", "/sources/ops/put_records", body)


def ask(person, query):
    return person.api("POST", "/sources/ops/run_query", {"query": query})


def search(text, dataset="notes", using="body", **keys):
    query = {"version": "1", "mode": "retrieve", "from": dataset, "take": 10}
    return query | {"search": {"kind": "semantic", "using": using, "text": text}} | keys


def ids(answer):
    return [row["id"] for row in answer["previewRows"]]


def faults(answer):
    return [(error["code"], error["path"]) for error in answer["errors"]]
