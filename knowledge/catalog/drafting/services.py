"""Drafts for a source's editors. Nothing is saved."""

from collections.abc import Sequence
from typing import IO

from core.accounts.caller import Caller
from core.errors import Invalid
from knowledge.catalog.definition import Dataset
from knowledge.catalog.drafting import from_files, from_tables
from knowledge.catalog.models import Source
from knowledge.catalog.storage.inspecting import OutsideTable, tables_of
from knowledge.catalog.uploads.loading import in_a_child


def draft_from_file(caller: Caller, source: Source, file: IO[bytes]) -> dict[str, Dataset]:
    source.require_editor(caller)
    return in_a_child(from_files.draft_datasets, file, source.catalog)


def outside_tables(caller: Caller, source: Source) -> list[OutsideTable]:
    source.require_editor(caller)
    return list(tables_of(source.pk).values())


def draft_from_tables(caller: Caller, source: Source, names: Sequence[str]) -> list[Dataset]:
    """Each name is `schema.table`, or a table in the schema `public`."""
    tables = {table.label: table for table in outside_tables(caller, source)}
    chosen = {}
    for name in names:
        if not (table := tables.get(name) or tables.get(f"public.{name}")):
            raise Invalid(f"There is no table “{name}” that the login may read.", field="tables")
        chosen[table.label] = table
    return from_tables.draft_datasets(list(chosen.values()), source.catalog)
