"""What people do with what is remembered of them."""

from django.db import transaction
from django.utils import timezone

from agents.runs.memories.keeping import EVERYTHING, fingerprint, keep, lock_memories
from agents.runs.memories.reflecting import reflect_now, remembering_agents
from agents.runs.models import MAX_FACT_LENGTH, Conversation, Forgetting, Memory
from agents.runs.services import locked
from core.accounts.caller import Caller
from core.errors import Conflict, Invalid, NotFound
from core.jobs.models import Job
from core.text import storable


@transaction.atomic
def request_reflection(caller: Caller, conversation: Conversation) -> Job:
    if not remembering_agents(caller, locked(caller, conversation).id):
        raise Conflict("No agent in this conversation keeps memories.", code="memory_off")
    return reflect_now(caller, conversation.id)


@transaction.atomic
def correct_memory(caller: Caller, memory: Memory, text: str) -> None:
    """It then counts as said now, so a superseded one is current again."""
    text = " ".join(storable(text).split())
    if not 0 < len(text) <= MAX_FACT_LENGTH:
        raise Invalid(f"A memory has from 1 to {MAX_FACT_LENGTH} characters.", field="text")
    stored = _taken_back(caller, memory)
    stored.text, stored.said_at, stored.corrected = text, timezone.now(), True
    keep(stored)


@transaction.atomic
def forget_memory(caller: Caller, memory: Memory) -> None:
    _taken_back(caller, memory).delete()


@transaction.atomic
def forget_everything(caller: Caller) -> None:
    """Nothing that they have said so far will be reflected on either."""
    lock_memories(caller.user_id)
    Memory.objects.visible_to(caller).delete()
    Forgetting.objects.filter(owner_id=caller.user_id).delete()
    Forgetting.objects.create(owner_id=caller.user_id, fingerprint=EVERYTHING)


def _taken_back(caller: Caller, memory: Memory) -> Memory:
    lock_memories(caller.user_id)
    stored = Memory.objects.visible_to(caller).select_for_update().filter(id=memory.id).first()
    if stored is None:
        raise NotFound(f"There is no memory “{memory.id}”.")
    Forgetting.objects.create(owner_id=caller.user_id, fingerprint=fingerprint(stored.text))
    return stored
