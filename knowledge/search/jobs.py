"""Embeds what is published but lacks a vector: after an outage, or for a new model."""

from datetime import datetime

from django.utils import timezone

from core.accounts.caller import Caller
from core.errors import AppError
from core.jobs import RunningJob, enqueue, job_kind
from knowledge.search.embedding import NOT_EMBEDDED, fill, warned_versions
from knowledge.search.models import Role, Space
from knowledge.search.paying import UNAFFORDABLE_PAUSE, by_payer
from knowledge.search.sharing import SHARERS
from knowledge.search.spaces import active_space, backlog, drop_unused_indexes, lacking, take_over
from providers.accounting import Purpose, Unaffordable
from providers.budget import RunBudget, lone_call_budget


def catch_up_soon(not_before: datetime | None = None) -> None:
    subject = "Embed what was indexed by its words"
    enqueue(catch_up, None, subject=subject, key="catch-up", not_before=not_before)


def re_embed_soon(caller: Caller, space: Space) -> None:
    subject = f"Embed every document with {space}"
    enqueue(re_embed, caller, subject=subject, key=f"re-embed {space.id}", space_id=space.id)


@job_kind("catch_up_embeddings", queue="indexing", max_attempts=5)
def catch_up(job: RunningJob) -> None:
    """What is published meanwhile asks for it again."""
    space = active_space()
    for budget, chunk_ids in by_payer(backlog(space)):
        try:
            _work_off(job, space, chunk_ids, budget)
        except Unaffordable:  # which must hold up nobody else's
            catch_up_soon(timezone.now() + UNAFFORDABLE_PAUSE)
    _drop_warnings(space)


def _record_failure(error: AppError, space_id: int) -> None:
    Space.objects.filter(id=space_id, role=Role.NEXT).update(error=error.as_json())


def _forget_failure(space_id: int) -> None:
    Space.objects.filter(id=space_id).update(error=None)


@job_kind(
    "re_embed",
    queue="indexing",
    max_attempts=8,
    on_give_up=_record_failure,
    on_retry=_forget_failure,
)
def re_embed(job: RunningJob, space_id: int) -> None:
    """Whoever chose the model pays for all of it."""
    budget = lone_call_budget(job.spender, Purpose.INDEXING)
    while space := Space.objects.with_model().filter(id=space_id, role=Role.NEXT).first():
        if chunk_ids := list(backlog(space).values_list("id", flat=True)):
            _work_off(job, space, chunk_ids, budget)
        elif not any(each.fill(job, space, budget) for each in SHARERS):
            take_over(space)
    _drop_warnings(active_space())
    drop_unused_indexes()


def _work_off(job: RunningJob, space: Space, chunk_ids: list[int], budget: RunBudget) -> None:
    done = 0
    for embedded in fill(space, chunk_ids, patient=True, budget=budget):
        done += embedded
        job.report(done, len(chunk_ids))


def _drop_warnings(space: Space) -> None:
    for version in warned_versions().only("warnings"):
        if not lacking(space).filter(version=version).exists():
            version.warnings = [each for each in version.warnings if each["code"] != NOT_EMBEDDED]
            version.save(update_fields=["warnings"])
