"""Keeps a source's vectors in step with its rows, its catalog and the embedding model."""

from itertools import islice

from asgiref.sync import async_to_sync

from core.errors import Conflict
from core.jobs import RunningJob, enqueue, job_kind
from core.jobs.models import Job
from knowledge.catalog.definition import Dataset, SourceSpec
from knowledge.catalog.listeners import on_catalog_saved, on_rows_uploaded
from knowledge.catalog.models import Source, TextVector
from knowledge.catalog.retrieval import vectors
from knowledge.catalog.retrieval.texts import Texts, texts_of
from knowledge.search.embedder import Embedder
from knowledge.search.embedding import active_window
from knowledge.search.models import Space
from knowledge.search.sharing import Sharer, share_spaces
from knowledge.search.spaces import spaces_to_fill
from providers.accounting import Purpose
from providers.budget import RunBudget, lone_call_budget

TEXTS_AT_ONCE = 64


def embed_soon(source: SourceSpec) -> None:
    subject = f"Embed the rows of {source.name}"
    enqueue(embed_rows, None, subject=subject, key=source.key, source_id=source.id)


def latest_job(source: Source) -> Job | None:
    return Job.objects.filter(kind=embed_rows.name, key=source.key).first()


def budget_of(source: Source) -> RunBudget:
    """Its owner's, since one job embeds the rows of every writer."""
    return lone_call_budget(source.owner.caller, Purpose.INDEXING)


@on_rows_uploaded
def rows_changed(source: SourceSpec, dataset: Dataset) -> None:
    if dataset.embeddings:
        embed_soon(source)


@on_catalog_saved
def _catalog_changed(before: SourceSpec, after: SourceSpec) -> None:
    if texts_of(before) or texts_of(after):
        embed_soon(after)


@job_kind("embed_rows", queue="indexing", max_attempts=8)
def embed_rows(job: RunningJob, source_id: int) -> None:
    if source := Source.objects.filter(id=source_id).first():
        vectors.forget_unused(source.spec)
        for space in spaces_to_fill():
            _fill(job, source, space, budget_of(source))


def _fill(job: RunningJob, source: Source, space: Space, budget: RunBudget) -> bool:
    """Whether anything was pending."""
    try:
        work = [(each, vectors.pending_places(each, space)) for each in texts_of(source.spec)]
        done, total = 0, sum(len(places) for _, places in work)
        for texts, places in work:
            left = iter(places)
            while some := list(islice(left, TEXTS_AT_ONCE)):
                job.report(done, total, texts.label)
                if not _embed(texts, space, some, budget):
                    return True
                done += len(some)
    except Conflict:
        if Source.objects.filter(id=source.id, version=source.version).exists():
            raise
        return True  # whoever changed its catalog has asked for this job again
    if total:
        job.report(total, total)
    return bool(total)


def _embed(texts: Texts, space: Space, places: list[str], budget: RunBudget) -> bool:
    embedder = Embedder.of(space.model, space.dimensions)
    passages = vectors.passages_of(vectors.pending_at(texts, space, places), active_window())
    made = async_to_sync(vectors.embedded)(passages, embedder, budget)
    return vectors.store(texts.table.source, space, made)


def _fill_every_source(job: RunningJob, space: Space, budget: RunBudget) -> bool:
    return any(_fill(job, source, space, budget) for source in Source.objects.all())


share_spaces(Sharer(has_vectors=TextVector.objects.exists, fill=_fill_every_source))
