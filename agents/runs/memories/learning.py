"""Stores the facts that reflecting found. When each was said decides, not when it was found."""

from collections.abc import Iterable

from agents.runs.memories.facts import Fact
from agents.runs.memories.keeping import EVERYTHING, fingerprint, keep, supersede
from agents.runs.models import Forgetting, Memory


def learn(owner_id: int, agent_id: int, facts: Iterable[Fact]) -> None:
    """Call it while holding `lock_memories`."""
    stored = Memory.objects.filter(owner_id=owner_id, agent_id=agent_id)
    current = {memory: fingerprint(memory.text) for memory in stored.current()}
    for fact in sorted(facts, key=lambda fact: fact.message.id):
        said_at, mark = fact.message.created_at, fingerprint(fact.text)
        taken_back = Forgetting.objects.filter(owner_id=owner_id, at__gte=said_at)
        if taken_back.filter(fingerprint__in=[mark, EVERYTHING]).exists():
            continue
        memory = Memory(
            owner_id=owner_id,
            agent_id=agent_id,
            message=fact.message,
            text=fact.text,
            said_at=said_at,
        )
        repeated = [old for old in current if current[old] == mark]
        rivals = {*repeated, *(old for old in current if old in fact.replaces)}
        if any(old.said_at >= said_at for old in repeated):
            continue
        if any(old.said_at > said_at for old in rivals):
            memory.save()  # superseded from the start
            continue
        for old in rivals:
            supersede(old)
            del current[old]
        keep(memory)
        current[memory] = mark
