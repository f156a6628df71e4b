"""The conversations that a run's agent steps share. Each has one turn at a time; the rest queue."""

from collections.abc import Iterator
from dataclasses import replace
from uuid import UUID, uuid5

from django.db import connection

from agents.runs.models import UNFINISHED, Conversation, Message, Run
from agents.runs.opening import TurnRequest
from agents.workflows.engine.queueing import wake
from agents.workflows.engine.running import RunningStep
from agents.workflows.expressions.templates import render_text
from agents.workflows.models.run import Attempt, AttemptQuerySet
from core.text import storable


def id_of(step: RunningStep, name: str) -> UUID:
    return uuid5(step.run.id, f"conversation {storable(render_text(name, step.scope))}")


def within(id: UUID, request: TurnRequest, in_place_of: Run | None) -> TurnRequest:
    """Call it in the transaction that opens the turn, so that only one step begins it."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [str(id)])
    if not Conversation.objects.filter(id=id).exists():
        return replace(request, new_conversation_id=id)
    last_to_speak = Message.objects.filter(conversation=id).values_list("run", flat=True).last()
    is_retry = in_place_of is not None and in_place_of.id == last_to_speak
    return replace(request, conversation_id=id, retry=is_retry)


def wake_next(id: UUID) -> None:
    queued = Attempt.objects.under_way().filter(started__contains={"queued_for": str(id)})
    if first := queued.exclude(started__has_key="agent_run").first():
        wake(first)


def whose_turn(waiting: AttemptQuerySet) -> Iterator[Attempt]:
    """The first in the queue of each conversation that is free."""
    queued = waiting.filter(started__has_key="queued_for").exclude(started__has_key="agent_run")
    firsts = {UUID(attempt.started["queued_for"]): attempt for attempt in queued.reverse()}
    turns = Run.objects.filter(conversation__in=firsts, status__in=UNFINISHED, parent=None)
    busy = set(turns.values_list("conversation", flat=True))
    return (attempt for id, attempt in firsts.items() if id not in busy)
