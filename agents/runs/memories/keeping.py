"""Keeps memories and the search index in step. Call these while holding `lock_memories`."""

import hashlib
import re
from typing import Any

from django.db import connection
from django.db.models.signals import post_delete
from django.dispatch import receiver

from agents.runs.models import Memory
from knowledge.scopes import private_scope
from knowledge.snippets import add_snippet, erase_snippet

EVERYTHING = ""  # as a fingerprint


def scope_of(owner_id: int, agent_id: int) -> str:
    return private_scope(f"memories/{owner_id}/{agent_id}")


def fingerprint(text: str) -> str:
    """The same whatever the case, spacing and punctuation."""
    return hashlib.sha256(" ".join(re.findall(r"\w+", text.casefold())).encode()).hexdigest()


def lock_memories(owner_id: int) -> None:
    """Until the transaction ends."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [f"memories of {owner_id}"])


def keep(memory: Memory) -> None:
    """Saves it as current, indexed by the text that it has now."""
    earlier = memory.chunk_id
    scope = scope_of(memory.owner_id, memory.agent_id)
    memory.chunk = add_snippet(scope, memory.text, memory.owner_id)
    memory.save()
    if earlier:
        erase_snippet(earlier)


def supersede(memory: Memory) -> None:
    if earlier := memory.chunk_id:
        memory.chunk = None
        Memory.objects.filter(id=memory.id).update(chunk=None)
        erase_snippet(earlier)


@receiver(post_delete, sender=Memory)
def erase_its_entry(instance: Memory, **_: Any) -> None:
    """A signal, because a memory also goes with its conversation, its agent and its owner."""
    if instance.chunk_id:
        erase_snippet(instance.chunk_id)
