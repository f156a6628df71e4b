"""Gives stored chunks their vectors."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from asgiref.sync import async_to_sync
from django.db import transaction
from django.db.models import QuerySet

from core.errors import AppError
from knowledge.chunking import Window, embedded_text
from knowledge.models import Chunk, Version
from knowledge.search.embedder import BadVectors, Embedder
from knowledge.search.models import Role, Space, Vector
from knowledge.search.paying import by_payer
from knowledge.search.spaces import active_space, hold_spaces, lacking, settle_width, spaces_to_fill
from providers import local
from providers.budget import RunBudget
from providers.calls import Note
from providers.errors import ProviderError
from providers.gateway import embedding_batches

HOSTED_WINDOW_TOKENS = 512  # providers do not say theirs, and few models read less
BATCH_SECONDS = 300
CHUNKS_AT_ONCE = 1024
NOT_EMBEDDED = "not_embedded"


def active_window() -> Window:
    model = active_space().model
    connection = model.provider.connection()
    if not local.runs_in_process(connection):
        return Window(HOSTED_WINDOW_TOKENS, None)
    runner, tokenizer_file = local.InProcess(connection), None
    with suppress(AppError):  # embedding will fail as well, and say why
        embedder = Embedder.of(model)
        embedder.require_no_recent_outage()
        try:
            tokenizer_file = runner.folder(model.api_name) / "tokenizer.json"
        except ProviderError as error:
            embedder.note_outage(error)
    return Window(local.MODELS.get(model.api_name, local.DEFAULT).window_tokens, tokenizer_file)


def embed_version(version_id: int, report: Callable[[int, int], object]) -> list[Note]:
    """Embeds the chunks that lack a vector. What it cannot, `publish` leaves to a later job."""
    work = [
        (space, budget, chunk_ids)
        for space in spaces_to_fill()
        for budget, chunk_ids in by_payer(lacking(space).filter(version=version_id))
    ]
    done, total = 0, sum(len(chunk_ids) for *_, chunk_ids in work)
    notes = []
    for space, budget, chunk_ids in work:
        batches = fill(space, chunk_ids, patient=False, budget=budget)
        while True:
            try:  # around the model alone: an error from `report` must end the job
                done += next(batches)
            except StopIteration:
                break
            except AppError as error:
                if space.role == Role.ACTIVE:
                    message = f"Until it can be embedded, it is found by its words only. {error}"
                    notes.append(Note(NOT_EMBEDDED, message))
                break
            report(done, total)
    return notes


def warned_versions() -> QuerySet[Version]:
    return Version.objects.filter(warnings__contains=[{"code": NOT_EMBEDDED}])


def fill(
    space: Space, chunk_ids: Sequence[int], *, patient: bool, budget: RunBudget
) -> Iterator[int]:
    """Stores vectors a batch at a time, and yields how many. It stops if the space is dropped."""
    chunk_ids = sorted(chunk_ids)
    for start in range(0, len(chunk_ids), CHUNKS_AT_ONCE):
        embedder = Embedder.of(space.model, space.dimensions)
        if not patient:
            embedder.require_no_recent_outage()
        chunks = list(Chunk.objects.filter(id__in=chunk_ids[start : start + CHUNKS_AT_ONCE]))
        texts = [embedded_text(chunk.heading, chunk.text) for chunk in chunks]
        for batch in embedding_batches(embedder.endpoint.connection, texts):
            vectors = async_to_sync(embedder.embed)(
                texts[batch], seconds=BATCH_SECONDS, budget=budget
            )
            if not _store(space, chunks[batch], vectors):
                return
            yield len(vectors)


def _store(space: Space, chunks: Sequence[Chunk], vectors: Sequence[list[float]]) -> bool:
    if space.dimensions is None:
        settle_width(space, len(vectors[0]))
    with transaction.atomic():
        hold_spaces()
        if not Space.objects.filter(id=space.id).exists():
            return False
        if len(vectors[0]) != space.dimensions:
            raise BadVectors(f"{space} returned vectors of two widths.", code="wrong_dimensions")
        # A document may have been deleted while the model worked.
        wanted = Chunk.objects.filter(id__in=[chunk.id for chunk in chunks])
        kept = set(wanted.filter(version__retired_at=None).values_list("id", flat=True))
        rows = [
            Vector(space=space, chunk=chunk, version_id=chunk.version_id, embedding=vector)
            for chunk, vector in zip(chunks, vectors, strict=True)
            if chunk.id in kept
        ]
        Vector.objects.bulk_create(rows, ignore_conflicts=True)
    return True
