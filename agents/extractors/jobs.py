"""Runs one version of a document through its extractor."""

import json
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agents.extractors.choosing import NoExtractor, extractor_for
from agents.extractors.models import RETRYABLE, UNFINISHED, Extraction, ExtractionQuerySet
from agents.extractors.models import ExtractionStatus as Status
from agents.runs import leases, store
from agents.runs.events import RunEnded
from agents.runs.models import UNFINISHED as UNFINISHED_RUNS
from agents.runs.models import Run
from agents.runs.opening import Turn, TurnRequest, open_turn
from agents.runs.steps import ToolStep
from agents.runs.unattended import run_to_end
from core.errors import AppError, TooLarge
from core.jobs import RunningJob, job_kind
from core.text import storable_json
from knowledge.indexing.secrecy import folder_is_open
from providers.calls import Usage

MAX_TEXT_CHARS = 2_000_000
BATCH = 200
NOT_CUT = "Nothing was extracted, since a text is never cut short."
AFRESH: dict[str, Any] = {
    "status": Status.QUEUED,
    "agent_name": "",
    **dict.fromkeys(["error", "run", "revision", "finished_at"]),
}


class Passing(AppError):
    """Trouble that a later attempt may not meet."""

    retryable = True
    retry_after_seconds = leases.LEASE.total_seconds()


def _unfinished(extraction_id: int) -> ExtractionQuerySet:
    return Extraction.objects.filter(id=extraction_id, status__in=UNFINISHED)


def _end(error: AppError, extraction_id: int, status: Status = Status.FAILED) -> None:
    problem = storable_json(error.as_json())
    _unfinished(extraction_id).update(status=status, error=problem, finished_at=timezone.now())


def _queue_again(extraction_id: int) -> None:
    Extraction.objects.filter(id=extraction_id, status__in=RETRYABLE).update(**AFRESH)


@job_kind(
    "extract_document",
    max_attempts=3,
    on_give_up=_end,
    on_retry=_queue_again,
    shown_if=folder_is_open(Extraction, "extraction_id", "version__document__scope"),
)
def extract_document(job: RunningJob, extraction_id: int) -> None:
    row = _unfinished(extraction_id)
    extraction = row.select_related("version__document").filter(version__retired_at=None).first()
    if extraction is None:
        return  # it is done, or its version has been replaced or deleted
    ending = _earlier_ending(extraction.run_id) if extraction.run_id else None
    if ending is None:
        try:
            ending = run_to_end(job, _open(job, extraction))
        except NoExtractor as error:
            with job.committing():
                _end(error, extraction_id, Status.SKIPPED)
            return
    if ending.status not in ("succeeded", "waiting"):
        raise _why_not(ending)
    with job.committing():
        row.update(**_outcome(extraction, ending))


@transaction.atomic
def finish_those_that_waited() -> None:
    """Their runs go on without them, and may end in any process."""
    waiting = Extraction.objects.filter(status=Status.WAITING)
    due = waiting.exclude(run__status__in=UNFINISHED_RUNS)
    for extraction in due.select_for_update(skip_locked=True, of=["self"])[:BATCH]:
        ending = extraction.run_id and store.stored_ending(extraction.run_id)
        outcome = _outcome(extraction, ending or RunEnded("cancelled", "", Usage()))
        waiting.filter(id=extraction.id).update(**outcome)


def _outcome(extraction: Extraction, ending: RunEnded) -> dict[str, Any]:
    if ending.status == "waiting":
        return {"status": Status.WAITING, "columns": extraction.columns}
    if ending.status != "succeeded":
        problem = storable_json(_why_not(ending).as_json())
        return {"status": Status.FAILED, "error": problem, "finished_at": timezone.now()}
    return {
        "status": Status.SUCCEEDED,
        "output_json": json.dumps(ending.output, ensure_ascii=False),
        "columns": list(dict.fromkeys([*extraction.columns, *(ending.output or ())])),
        "finished_at": timezone.now(),
    }


def _open(job: RunningJob, extraction: Extraction) -> Turn:
    caller, text, document = job.caller, extraction.version.text, extraction.version.document
    agent = extractor_for(caller, extraction.origin, extraction.doctype, document.scope)
    row = _unfinished(extraction.id)
    with job.committing():
        row.update(agent_name=agent.name)  # so that a refusal is listed under its agent too
    if len(text) > MAX_TEXT_CHARS:
        size = f"The text has {len(text):,} characters, and the limit is {MAX_TEXT_CHARS:,}."
        raise TooLarge(f"{size} {NOT_CUT} Split the file.", code="text_too_long")
    with job.committing():
        request = TurnRequest(agent.name, text, unattended=True, document_id=document.id)
        turn = open_turn(caller, request)
        row.update(status=Status.RUNNING, run=turn.run_id, revision=turn.agent.revision)
    extraction.columns = list((turn.agent.spec.output_schema or {}).get("properties", ()))
    return turn


def _earlier_ending(run_id: UUID) -> RunEnded | None:
    """What an earlier attempt's run gave. None if it is harmless to start another."""
    runs = Run.objects.filter(id=run_id)
    leases.interrupt_abandoned(runs)
    ending = store.stored_ending(run_id)
    if ending is None:
        raise Passing("An earlier run over this document has not ended.", code="turn_in_progress")
    if ending.status in ("succeeded", "waiting"):
        return ending
    if any(isinstance(step, ToolStep) for run in runs for step in run.steps):
        message = "The run stopped after it had called tools. A retry would call them again."
        raise AppError(message, code="interrupted")
    return None


def _why_not(ending: RunEnded) -> AppError:
    if (failure := ending.error) is None:
        return AppError(f"The run gave no output: it is {ending.status}.", code=ending.status)
    if failure.code == "context_too_long":
        advice = "Split the file, or choose a model with a larger context."
        message = f"The text is too long for the extractor's model. {NOT_CUT} {advice}"
        return TooLarge(message, code="text_too_long")
    is_passing = failure.retryable or ending.status == "interrupted"
    return (Passing if is_passing else AppError)(failure.message, code=failure.code)
