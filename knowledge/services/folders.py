from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from types import EllipsisType
from typing import Any

from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import Count, Q

from core.accounts.caller import Caller
from core.accounts.models import Organization
from core.errors import Invalid
from core.parsing import parse_as
from core.writes import configuring, save_valid
from knowledge.chunking import ChunkingPolicy
from knowledge.models import Document, Folder, reach_of
from knowledge.reach import Reach
from knowledge.scopes import ROOT, is_private, lineage, parent_of, prefix_below
from knowledge.services.access import open_scope

Keys = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Branch:
    """A folder as one person sees it. `documents` counts those in its subfolders too."""

    path: str
    documents: int = 0
    readers: list[str] | None = None
    chunking: Keys = field(default_factory=dict)


def save_folder(
    caller: Caller,
    path: str,
    *,
    readers: Iterable[Organization] | EllipsisType | None = ...,
    chunking: Keys | EllipsisType | None = ...,
) -> Folder:
    """What is left out keeps its value, and None lifts it. No readers leaves it to admins."""
    if readers is not ...:
        caller.require_admin("say who may read a folder")
    with configuring(caller):
        path = open_scope(caller, path, "path")
        folder = Folder.objects.filter(path=path).first() or Folder(path=path)
        if chunking is not ...:
            folder.chunking = chunking or {}
        if readers is not ...:
            folder.is_closed = readers is not None
        save_valid(folder)
        policy_for(path, {})
        if readers is not ...:
            folder.readers.set(readers or [])
    return folder


def folder_tree(caller: Caller) -> list[Branch]:
    """Every folder that the caller may read, each one ahead of its subfolders."""
    if not caller.is_staff or ROOT not in (reach := reach_of(caller)):
        return []
    names = ArrayAgg("readers__name", filter=Q(readers__isnull=False), default=[])
    rows = Folder.objects.filter(reach.as_filter("path")).annotate(reader_names=names)
    rules = {folder.path: folder for folder in rows}
    counts: dict[str, int] = defaultdict(int)
    for path, count in (dict.fromkeys((ROOT, *rules), 0) | _documents_by_folder(reach)).items():
        counts[ROOT] += count
        while path != ROOT:
            counts[path] += count
            path = parent_of(path)
    paths = sorted(counts, key=lambda path: [(part.casefold(), part) for part in path.split("/")])
    return [_branch(path, rules.get(path), counts[path]) for path in paths]


def policy_for(scope: str, own: Keys) -> Keys:
    """Each folder's keys from the root down, then `own`. Those at their default are left out."""
    merged: Keys = {}
    folders = Folder.objects.filter(path__in=[] if is_private(scope) else lineage(scope))
    for keys in [*(f.chunking for f in sorted(folders, key=lambda f: len(f.path))), own]:
        merged |= keys
    return parse_policy(merged).model_dump(mode="json", exclude_defaults=True)


def parse_policy(keys: Any) -> ChunkingPolicy:
    if not isinstance(keys, dict):
        raise Invalid("This must be an object of keys and values.", field="chunking")
    try:
        return parse_as(ChunkingPolicy, keys)
    except Invalid as error:
        key = f"chunking.{error.field}" if error.field else "chunking"
        raise Invalid(error.reason, field=key) from None


def _documents_by_folder(reach: Reach) -> dict[str, int]:
    """Closed folders are taken out afterwards: once for each folder, not for each document."""
    documents = Document.objects.filter(Reach(reach.scopes).as_filter(), deleted_at=None)
    counts = documents.order_by().values_list("scope").annotate(count=Count("*"))
    closed = tuple(map(prefix_below, reach.closed))
    return {scope: count for scope, count in counts if not prefix_below(scope).startswith(closed)}


def _branch(path: str, folder: Any, documents: int) -> Branch:
    if folder is None:
        return Branch(path, documents)
    readers = sorted(folder.reader_names) if folder.is_closed else None
    return Branch(path, documents, readers, folder.chunking)
