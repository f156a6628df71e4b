"""Saves and deletes sources, and gives them their outside databases."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

import psycopg

from core.accounts.caller import Caller
from core.accounts.models import Organization
from core.errors import Conflict, Invalid, NotFound
from core.parsing import invalid_fields, parse_as
from core.vault.sealing import seal
from core.writes import configuring, delete_unused, save_valid
from knowledge.catalog import listeners
from knowledge.catalog.definition import Catalog, Dataset
from knowledge.catalog.definition.checks import Problem, problems_in
from knowledge.catalog.models import Grant, Source, SourceVersion
from knowledge.catalog.scope import ALL
from knowledge.catalog.storage import changing, inspecting, layout, outside

# What `GET` adds to a catalog, so that it can be sent back.
_READ_ONLY = ("id", "name", "owner", "version", "editable", "address", "created_at")


def save_source(
    caller: Caller,
    name: str,
    document: Any,
    *,
    discard: Collection[str] = (),
    expected_version: int | None = None,
) -> tuple[Source, bool]:
    """Creates the source, or adds a version if its catalog differs. Says whether it is new."""
    stored = _editable_or_new(caller, name)
    own = document
    if isinstance(document, dict):
        own = {k: v for k, v in document.items() if k not in (*_READ_ONLY, "organization")}
    catalog = checked_catalog(stored, own)
    with configuring(caller):
        source = _editable_or_new(caller, name)
        is_new = source.pk is None
        if expected_version not in (None, source.version):
            raise Conflict(
                f"{name} has changed since you opened it. Open it again.", code="edit_conflict"
            )
        if "organization" in document:
            source.organization = _organization(caller, document["organization"])
        save_sharing(caller, source)
        write_catalog(caller, source, catalog, discard)
    return source, is_new


def checked_catalog(source: Source, document: Any) -> Catalog:
    """It may ask the outside database, so call it before `configuring` where you can."""
    catalog = parse_as(Catalog, document)
    _refuse(problems_in(catalog))
    if source.connection_id and _mappings(catalog) - _mappings(source.catalog):
        _refuse(inspecting.misfits(catalog, inspecting.tables_of(source.pk)))
    return catalog


def save_sharing(caller: Caller, source: Source) -> None:
    """Its name, owner and organization. Whoever adds a source is granted all of it."""
    with configuring(caller):
        source.require_editor(caller)
        is_new = source.pk is None
        source.settle_ownership(caller)
        save_valid(source)
        if is_new and not caller.is_admin:
            Grant.objects.create(
                source=source, user_id=caller.user_id, capabilities=ALL, partitions=ALL
            )


def write_catalog(
    caller: Caller, source: Source, catalog: Catalog, discard: Collection[str] = ()
) -> None:
    """Within `configuring`, with a catalog that is checked and a caller who may edit."""
    before, definition = locked(source).spec, catalog.as_document()
    if before.version and definition == before.catalog.as_document():
        return
    source.definition, source.version = definition, before.version + 1
    source.save(update_fields=["definition", "version"])
    SourceVersion.objects.create(
        source=source, number=source.version, definition=definition, author=caller.username
    )
    # Unlike what is stored, `catalog` still says what was renamed.
    after = replace(source.spec, catalog=catalog)
    changing.follow(before, after, discard)
    listeners.catalog_saved(before, after)


def locked(source: Source) -> Source:
    """The row as it now is. Its catalog cannot change until the transaction ends."""
    if found := Source.objects.select_for_update(no_key=True).filter(pk=source.pk).first():
        return found
    raise NotFound(f"{source} has been deleted.")


def put_dataset(
    caller: Caller, source: Source, dataset: dict[str, Any], *, replacing: str = "", **options: Any
) -> Source:
    """Adds a dataset, or replaces one. Edges from the others follow it to a new name."""
    datasets = [each.as_document() for each in source.catalog.datasets]
    if not replacing:
        datasets.append(dataset)
    for at, other in enumerate(datasets):
        if other.get("name") == replacing:
            datasets[at] = other = {**dataset, "was": replacing}
        for edge in other.get("edges", ()):
            if edge.get("target") == replacing:
                edge["target"] = dataset.get("name")
    options.setdefault("expected_version", source.version)
    document = {**source.definition, "datasets": datasets}
    return save_source(caller, source.name, document, **options)[0]


def remove_dataset(caller: Caller, source: Source, dataset: Dataset) -> None:
    """Its rows go with it."""
    others = [each for each in source.catalog.datasets if each.name != dataset.name]
    for other in others:
        if any(edge.target == dataset.name for edge in other.edges):
            raise Conflict(f"{other.name} has an edge to {dataset.name}.", code="in_use")
    document = {**source.definition, "datasets": [each.as_document() for each in others]}
    save_source(
        caller, source.name, document, discard=[dataset.name], expected_version=source.version
    )


def dataset_named(source: Source, name: str) -> Dataset:
    if dataset := source.catalog.dataset(name):
        return dataset
    raise NotFound(f"{source} has no dataset “{name}”.")


def delete_source(caller: Caller, source: Source) -> None:
    with configuring(caller):
        source.require_editor(caller)
        spec = locked(source).spec
        delete_unused(source)
        layout.drop_tables(spec)


def set_connection(caller: Caller, source: Source, url: str | None) -> None:
    """It is tried first, and must fit the catalog. None removes it."""
    caller.require_admin("connect a source to a database")
    address = ""
    if url is not None:
        address = outside.address_of(url := url.strip())
        _try(url, source.catalog)
    with configuring(caller):
        source = locked(source)
        source.address = address
        source.connection = seal(url, source.connection_ref.purpose) if url else None
        source.save(update_fields=["address", "connection"])


def _try(url: str, catalog: Catalog) -> None:
    try:
        with outside.connected(url) as database:
            if database.info.parameter_status("server_encoding") != "UTF8":
                raise Invalid("The database's encoding must be UTF8.", field="url")
            if database.info.server_version < 130000:
                raise Invalid("The database must be PostgreSQL 13 or later.", field="url")
            tables = inspecting.tables_in(database)
    except psycopg.Error as error:
        raise Invalid(outside.explained(error), field="url", code="unreachable") from error
    _refuse(inspecting.misfits(catalog, tables))


def _editable_or_new(caller: Caller, name: str) -> Source:
    caller.require_staff("change sources")
    source = Source.objects.filter(name=name).first() or Source(name=name)
    if source.pk and not Source.objects.visible_to(caller).filter(pk=source.pk).exists():
        raise Conflict("This name is taken.", code="name_taken", field="name")
    source.require_editor(caller)
    return source


def _organization(caller: Caller, name: Any) -> Organization | None:
    found = Organization.objects.visible_to(caller).filter(name=str(name)).first()
    if name is not None and found is None:
        raise Invalid(f"There is none with the name “{name}”.", field="organization")
    return None if name is None else found


def _mappings(catalog: Catalog) -> set[tuple[Any, ...]]:
    return {
        (dataset.table_schema, dataset.table, field.column or field.name, field.kind)
        for dataset in catalog.datasets
        if dataset.is_outside
        for field in dataset.fields
    }


def _refuse(problems: Iterable[Problem]) -> None:
    if found := list(islice(problems, 10)):
        raise invalid_fields(found)
