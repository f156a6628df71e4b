"""Finds a person's memories for a turn, and opens a stored run's for that person alone."""

from collections.abc import Sequence
from typing import TYPE_CHECKING
from uuid import UUID

from django.db.models import Exists

from agents.runs.memories.keeping import scope_of
from agents.runs.memories.shown import Recalled, as_data
from agents.runs.models import Conversation, Memory
from core.accounts.caller import Caller
from core.database import database_visit
from knowledge.reach import Reach
from knowledge.search.finding import QUERY_CUT, search
from providers.budget import RunBudget
from providers.calls import Note
from providers.tools.tool import Mode

if TYPE_CHECKING:
    from agents.runs.opening import Turn

BY_WORDS = Note("memories_words_only", "Memories were searched by words only.")


def uses_memory(turn: "Turn") -> bool:
    """Not in an eval or a replay, nor as a sub-agent, whose answer goes to another agent."""
    return turn.agent.spec.memory is not None and turn.mode is Mode.LIVE and not turn.above


async def recall(turn: "Turn", budget: RunBudget) -> tuple[tuple[Recalled, ...], list[Note]]:
    if not (uses_memory(turn) and (memory := turn.agent.spec.memory)):
        return (), []
    own = Reach((scope_of(turn.caller.user_id, turn.agent.id),))
    found = await search(own, turn.asked.text, memory.top_k, budget=budget)
    chunk_ids = [hit.chunk_id for hit in found.hits]
    recalled = await _read(turn.caller, turn.conversation_id, chunk_ids) if chunk_ids else ()
    return recalled, [BY_WORDS for note in found.notes if note != QUERY_CUT]


def reopened(reader: Caller, stored: Sequence[Recalled]) -> tuple[Recalled, ...]:
    own = Memory.objects.visible_to(reader).in_bulk([each.id for each in stored])
    return tuple(_recalled(own[each.id]) if each.id in own else each for each in stored)


@database_visit
def _read(caller: Caller, conversation_id: UUID, chunk_ids: list[int]) -> tuple[Recalled, ...]:
    # What a job's run answers is sent on to others, with nobody there to see it first.
    unattended = Conversation.objects.filter(id=conversation_id, is_unattended=True)
    memories = Memory.objects.visible_to(caller).filter(~Exists(unattended), chunk__in=chunk_ids)
    return tuple(map(_recalled, memories.order_by("said_at", "id")))


def _recalled(memory: Memory) -> Recalled:
    return Recalled(memory.id, as_data({"said": f"{memory.said_at:%Y-%m-%d}", "fact": memory.text}))
