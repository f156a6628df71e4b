"""Deletes conversations, and empties runs' contexts, once their retention periods are over."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from agents.runs.models import CONTEXT_JSON, UNFINISHED, Conversation, Run
from agents.runs.steps import Context
from core.jobs import RunningJob, job_kind
from core.retention.models import Retention, days_ago
from providers.messages import Message, Text

BATCH = 100
DELETED = Message("user", (Text("[This context was deleted after its retention period.]"),))


@job_kind("apply_retention")
def apply_retention(job: RunningJob) -> None:
    periods = Retention.current()
    if days := periods.conversation_days:
        on_a_turn = Run.objects.filter(conversation=OuterRef("id"), status__in=UNFINISHED)
        idle = Conversation.objects.filter(~Exists(on_a_turn), updated_at__lt=days_ago(days))
        in_batches(job, idle, QuerySet.delete)
    if days := periods.context_days:
        ended = Run.objects.filter(has_context=True, finished_at__lt=days_ago(days))
        in_batches(job, ended.exclude(root__status__in=UNFINISHED), _empty_contexts)


def in_batches(job: RunningJob, rows: QuerySet[Any], change: Callable[[Any], object]) -> None:
    """Each batch is looked up again under a lock, so a row that no longer qualifies is spared."""
    ids = list(rows.order_by().values_list("pk", flat=True))
    left = iter(ids)
    for done in range(0, len(ids), BATCH):
        job.report(done, len(ids), f"Clearing {rows.model._meta.verbose_name_plural}")
        with job.committing():
            batch = rows.filter(pk__in=list(islice(left, BATCH))).select_for_update(of=["self"])
            change(rows.model.objects.filter(pk__in=list(batch.values_list("pk", flat=True))))


def _empty_contexts(runs: QuerySet[Run]) -> None:
    emptied = list(runs.only("context_json"))
    for run in emptied:
        run.context_json = CONTEXT_JSON.dump_json(_without_words(run.context)).decode()
        run.has_context = False
    Run.objects.bulk_update(emptied, ["context_json", "has_context"])


def _without_words(context: Context) -> Context:
    """The ids of passages, skills and memories stay: citations and rights to read hang on them."""
    return replace(context, system="", messages=(DELETED,), tools=(), state="")
