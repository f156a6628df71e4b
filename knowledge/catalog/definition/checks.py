"""Whether the parts of a catalog agree with each other."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from knowledge.catalog.definition.catalog import Catalog, Dataset, DefaultFilter, Edge
from knowledge.catalog.definition.fields import LISTS, TEXTUAL, Kind
from knowledge.catalog.definition.values import BadValue, from_json

MAX_HOPS = 4
SYSTEM_COLUMNS = frozenset({"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"})
SEARCH_MARKS = frozenset({"rank", "retrievalSignals", "taint"})

Problem = tuple[str, str]  # the path to a key, and what is wrong with it


@cache
def time_zones() -> list[str]:
    """PostgreSQL may take a bare name such as CET for a fixed offset, with no summer time."""
    return ["UTC", *sorted(name for name in available_timezones() if "/" in name)]


def problems_in(catalog: Catalog) -> Iterator[Problem]:
    if catalog.timezone not in time_zones():
        yield "timezone", "Name a time zone such as Europe/London, or UTC."
    yield from _repeats("datasets", catalog.datasets)
    searched: set[str] = set()
    for at, dataset in enumerate(catalog.datasets):
        for path, reason in _of_dataset(catalog, dataset):
            yield f"datasets[{at}].{path}", reason
        for n, spec in enumerate(dataset.embeddings):
            if spec.name in searched:
                yield f"datasets[{at}].embeddings[{n}].name", f"“{spec.name}” is used twice."
            searched.add(spec.name)


def _of_dataset(catalog: Catalog, dataset: Dataset) -> Iterator[Problem]:
    yield from _repeats("fields", dataset.fields)
    yield from _repeats("edges", dataset.edges)
    yield from _of_storage(dataset)
    for at, edge in enumerate(dataset.edges):
        for key, reason in _of_edge(catalog, dataset, edge):
            yield f"edges[{at}].{key}", reason
    for at, test in enumerate(dataset.defaults):
        for key, reason in _of_default(dataset, test):
            yield f"defaults[{at}].{key}", reason
    for name, path in dataset.partitions.items():
        if fault := _partition_fault(catalog, dataset, path):
            yield f"partitions.{name}", fault
    for at, own in enumerate(dataset.fields):
        if dataset.embeddings and own.name in SEARCH_MARKS:
            yield f"fields[{at}].name", f"A search marks its rows with “{own.name}”. Rename this."
    for at, spec in enumerate(dataset.embeddings):
        for name in spec.fields:
            if not (field := dataset.field(name)):
                yield f"embeddings[{at}].fields", _no_field(dataset, name)
            elif field.kind not in (Kind.TEXT, Kind.ENUM, Kind.TEXT_LIST):
                yield f"embeddings[{at}].fields", f"“{name}” is not text, so it is not searched."


def _of_storage(dataset: Dataset) -> Iterator[Problem]:
    if dataset.key and not dataset.key_field:
        yield "key", f"{dataset.name} has no field of kind id called “{dataset.key}”."
    elif not dataset.key_field and (dataset.is_outside or dataset.writable):
        which = "An outside" if dataset.is_outside else "A writable"
        yield "key", f"{which} dataset needs a key: a field of kind id that tells its rows apart."
    if dataset.write_capability and not dataset.writable:
        yield "write_capability", "Only a writable dataset takes one."
    if not dataset.is_outside:
        for at, field in enumerate(dataset.fields):
            if field.name in SYSTEM_COLUMNS:
                yield f"fields[{at}].name", f"PostgreSQL keeps “{field.name}” for itself."
    elif dataset.writable:
        yield "writable", "An outside table is only read. Records need a dataset stored here."
    elif dataset.embeddings:
        yield "embeddings", "Only a dataset that is stored here can be searched by meaning."


def _of_edge(catalog: Catalog, dataset: Dataset, edge: Edge) -> Iterator[Problem]:
    if edge.name == dataset.name:
        yield "name", "A query could not tell this edge from its dataset. Name it otherwise."
    if not (field := dataset.field(edge.field)):
        yield "field", _no_field(dataset, edge.field)
    elif field.kind not in TEXTUAL:
        yield "field", f"“{edge.field}” is of kind {field.kind}. An edge starts from an id."
    if not (target := catalog.dataset(edge.target)):
        yield "target", f"There is no dataset “{edge.target}”. {_choices(catalog.datasets)}"
    elif not target.key_field:
        yield "target", f"{target.name} has no key for an edge to point at."
    elif target.is_outside != dataset.is_outside:
        here, there = (dataset, target) if target.is_outside else (target, dataset)
        apart = f"{here.name} is stored here and {there.name} is outside"
        yield "target", f"Datasets that an edge joins must be in one database, but {apart}."


def _of_default(dataset: Dataset, test: DefaultFilter) -> Iterator[Problem]:
    if not (field := dataset.field(test.field)):
        yield "field", _no_field(dataset, test.field)
        return
    takes = {"in": "values", "notIn": "values", "isNull": "", "isNotNull": ""}.get(test.op, "value")
    given = {"value": () if test.value is None else (test.value,), "values": test.values}
    for key, values in given.items():
        if bool(values) != (key == takes):
            yield key, f"{test.op} {'takes no' if values else 'needs'} `{key}`."
    if takes and not _applies(test.op, field.kind):
        yield "op", f"{test.op} does not apply to a field of kind {field.kind}."
        return
    for value in given.get(takes, ()):
        try:
            from_json(field, value)
        except BadValue as error:
            yield takes, str(error)


def _applies(op: str, kind: Kind) -> bool:
    if op in ("contains", "startsWith"):
        return kind in (Kind.ID, Kind.TEXT)
    if op in ("lt", "lte", "gt", "gte") and kind in (Kind.BOOLEAN, Kind.ENUM):
        return False
    return kind not in LISTS


def _partition_fault(catalog: Catalog, dataset: Dataset, path: str) -> str | None:
    if path.count(".") > MAX_HOPS:
        return f"A path may follow {MAX_HOPS} edges."
    try:
        field = catalog.route(dataset, path).field
    except LookupError as error:
        return f"{error} Write `field` or `edge.field`."
    if field.kind not in TEXTUAL:
        return f"“{path}” is of kind {field.kind}. A partition is an id, a text or an enum."
    return None


def _repeats(key: str, parts: Sequence[Any]) -> Iterator[Problem]:
    seen = set()
    for at, part in enumerate(parts):
        if part.name.lower() in seen:
            yield f"{key}[{at}].name", f"“{part.name}” is used twice."
        seen.add(part.name.lower())


def _no_field(dataset: Dataset, name: str) -> str:
    return f"{dataset.name} has no field “{name}”. {_choices(dataset.fields)}"


def _choices(parts: Sequence[Any]) -> str:
    return f"Choose from: {', '.join(part.name for part in parts)}."
