"""How far each of a source's embedding specs has got, for those who edit it."""

from dataclasses import dataclass
from typing import Any

from core.accounts.caller import Caller
from core.jobs.models import JobStatus
from knowledge.catalog.models import Source
from knowledge.catalog.retrieval.jobs import latest_job
from knowledge.catalog.retrieval.texts import texts_of
from knowledge.catalog.retrieval.vectors import counts_of
from knowledge.search.spaces import active_space


@dataclass(frozen=True, slots=True)
class SpecProgress:
    name: str
    version: int
    dataset: str
    fields: list[str]
    rows: int  # that have any text
    embedded: int
    error: dict[str, Any] | None


def embedding_progress(caller: Caller, source: Source) -> list[SpecProgress]:
    source.require_editor(caller)
    if not (every := texts_of(source.spec)):
        return []
    space, job = active_space(), latest_job(source)
    error = job.error if job and job.status != JobStatus.SUCCEEDED else None
    progress = []
    for texts in every:
        spec, (rows, pending) = texts.spec, counts_of(texts, space)
        about = (spec.name, spec.version, texts.table.dataset.name, list(spec.fields))
        progress.append(SpecProgress(*about, rows, rows - pending, error if pending else None))
    return progress
