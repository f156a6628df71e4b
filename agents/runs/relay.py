"""Carries a run's events to other processes, through a Redis Stream per conversation.

Redis only carries: if it loses events, a reader still gets the run's end from the database.
"""

import asyncio
import json
import logging
import time
from collections.abc import AsyncGenerator, Iterable
from dataclasses import dataclass
from itertools import count
from typing import Any, get_args
from uuid import UUID

from pydantic import TypeAdapter
from redis import RedisError

from agents.runs.events import ChildEvent, RunEnded, RunEvent
from agents.runs.models import Run
from agents.runs.store import stored_ending
from core.database import database_visit
from core.redis import shared_redis

logger = logging.getLogger(__name__)

BATCH_SECONDS = 0.2
KEEP_SECONDS = 600
READS_PER_DATABASE_CHECK = 10
READS_AFTER_THE_END = 5  # an end is stored before the last batch is sent

_EVENT_JSON: dict[str, TypeAdapter[Any]] = {
    kind.__name__: TypeAdapter(kind) for kind in get_args(RunEvent) if kind is not ChildEvent
}


@dataclass(frozen=True, slots=True)
class Batch:
    conversation_id: UUID
    run_id: UUID
    leg: int
    position: int  # of its first event, among the leg's
    events: list[RunEvent]


async def publish(batches: Iterable[Batch]) -> None:
    pipeline = shared_redis().pipeline(transaction=False)
    # By age alone: another process may already have sent a later leg, or the next run.
    oldest_id = int((time.time() - KEEP_SECONDS) * 1000)
    for batch in batches:
        key = _key(batch.conversation_id)
        fields: Any = {
            "run": str(batch.run_id),
            "leg": batch.leg,
            "at": batch.position,
            "events": json.dumps([_dump(event) for event in batch.events]),
        }
        pipeline.xadd(key, fields, minid=None if batch.position else oldest_id, approximate=False)
        pipeline.expire(key, KEEP_SECONDS)
    try:
        await pipeline.execute()
    except RedisError as error:
        logger.warning("Events could not be relayed: %s", error)


async def follow(conversation_id: UUID, run_id: UUID) -> AsyncGenerator[RunEvent, None]:
    """The events of the run's present leg, up to any that were lost, and then always its end.

    A leg lasts until the run ends or waits. The next begins with the calls that waited.
    """
    leg = await _present_leg(run_id)
    cursor, position = "-", 0
    ending, last_read = None, 0
    for reads in count():
        for entry_id, fields in await _entries(conversation_id, cursor):
            cursor = f"({entry_id.decode()}"
            origin = fields[b"run"].decode(), int(fields.get(b"leg", 0)), int(fields[b"at"])
            if origin != (str(run_id), leg, position):
                continue
            for event in map(_load, json.loads(fields[b"events"])):
                position += 1
                if not isinstance(event, RunEnded):
                    yield event
                    continue
                # A run that waits has no process, so none tells of its being cancelled.
                stored = await _end_of_leg(run_id, leg) if event.status == "waiting" else None
                yield stored or event
                return
        is_due = reads % READS_PER_DATABASE_CHECK == 1
        if not ending and is_due and (ending := await _end_of_leg(run_id, leg)):
            last_read = reads + READS_AFTER_THE_END
        if ending and reads == last_read:
            yield ending
            return
        await asyncio.sleep(BATCH_SECONDS)


@database_visit
def _present_leg(run_id: UUID) -> int:
    return Run.objects.filter(id=run_id).values_list("leg", flat=True).first() or 0


@database_visit
def _end_of_leg(run_id: UUID, leg: int) -> RunEnded | None:
    if gone_on := Run.objects.defer("context_json").filter(id=run_id, leg__gt=leg).first():
        return RunEnded("waiting", gone_on.text, gone_on.usage)
    return stored_ending(run_id)


async def _entries(conversation_id: UUID, cursor: str) -> Any:
    try:
        return await shared_redis().xrange(_key(conversation_id), min=cursor)
    except RedisError:
        return []


def _key(conversation_id: UUID) -> str:
    return f"agentconsole:conversation:{conversation_id}"


def _dump(event: RunEvent) -> tuple[str, Any]:
    """By name at every depth, since some kinds of event have the same fields."""
    name = type(event).__name__
    if isinstance(event, ChildEvent):
        return name, (event.step, str(event.run_id), event.agent, _dump(event.event))
    return name, _EVENT_JSON[name].dump_python(event, mode="json")


def _load(dumped: tuple[str, Any]) -> RunEvent:
    name, value = dumped
    if name == ChildEvent.__name__:
        step, run_id, agent, inner = value
        return ChildEvent(step, UUID(run_id), agent, _load(inner))
    event: RunEvent = _EVENT_JSON[name].validate_python(value)
    return event
