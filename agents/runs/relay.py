"""Carries a run's events to other processes, through a Redis Stream per conversation.

Redis only carries: if it loses events, a reader still gets the run's end from the database.
"""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, Iterable
from dataclasses import dataclass
from itertools import count
from typing import Any, get_args
from uuid import UUID

from pydantic import TypeAdapter
from redis import RedisError

from agents.runs.events import RunEnded, RunEvent
from agents.runs.store import stored_ending
from core.database import database_visit
from core.redis import shared_redis

logger = logging.getLogger(__name__)

BATCH_SECONDS = 0.2
KEEP_SECONDS = 600
READS_PER_DATABASE_CHECK = 10

_EVENT_JSON: dict[str, TypeAdapter[Any]] = {
    kind.__name__: TypeAdapter(kind) for kind in get_args(RunEvent)
}


@dataclass(frozen=True, slots=True)
class Batch:
    conversation_id: UUID
    run_id: UUID
    position: int  # of its first event, among the run's
    events: list[RunEvent]


async def publish(batches: Iterable[Batch]) -> None:
    pipeline = shared_redis().pipeline(transaction=False)
    for batch in batches:
        key = _key(batch.conversation_id)
        fields: Any = {
            "run": str(batch.run_id),
            "at": batch.position,
            "events": _dump(batch.events),
        }
        # A run's first batch pushes out the run before it.
        pipeline.xadd(key, fields, maxlen=None if batch.position else 1, approximate=False)
        pipeline.expire(key, KEEP_SECONDS)
    try:
        await pipeline.execute()
    except RedisError as error:
        logger.warning("Events could not be relayed: %s", error)


async def follow(conversation_id: UUID, run_id: UUID) -> AsyncGenerator[RunEvent, None]:
    """The run's events from the first, up to any that were lost, and then always its end."""
    cursor, position = "-", 0
    for reads in count():
        for entry_id, fields in await _entries(conversation_id, cursor):
            cursor = f"({entry_id.decode()}"
            if fields[b"run"].decode() != str(run_id) or int(fields[b"at"]) != position:
                continue
            for event in _load(fields[b"events"]):
                position += 1
                yield event
                if isinstance(event, RunEnded):
                    return
        is_due = reads % READS_PER_DATABASE_CHECK == 1
        if is_due and (ending := await database_visit(stored_ending)(run_id)):
            yield ending
            return
        await asyncio.sleep(BATCH_SECONDS)


async def _entries(conversation_id: UUID, cursor: str) -> Any:
    try:
        return await shared_redis().xrange(_key(conversation_id), min=cursor)
    except RedisError:
        return []


def _key(conversation_id: UUID) -> str:
    return f"agentconsole:conversation:{conversation_id}"


def _dump(events: list[RunEvent]) -> str:
    names = [type(event).__name__ for event in events]
    return json.dumps(
        [
            (name, _EVENT_JSON[name].dump_python(event, mode="json"))
            for name, event in zip(names, events, strict=True)
        ]
    )


def _load(text: bytes) -> list[RunEvent]:
    return [_EVENT_JSON[name].validate_python(value) for name, value in json.loads(text)]
