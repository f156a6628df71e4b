"""The next batch of a person's messages to reflect on, small enough for a small model."""

from uuid import UUID

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Right

from agents.runs.memories.facts import Remark
from agents.runs.memories.keeping import EVERYTHING
from agents.runs.models import Forgetting, Message, Reflection, Role
from agents.runs.serving import ServedAgent
from providers.pricing import BYTES_PER_TOKEN, context_tokens
from providers.tools.tool import Mode

BATCH_MESSAGES = 10
BATCH_BYTES = 6000
AFTER_CHARACTERS = 200


def room_for(agent: ServedAgent) -> int:
    """Bytes for the messages, and as many again for known facts: a fifth of the window each."""
    window = context_tokens(agent.endpoint)
    return min(BATCH_BYTES, window * BYTES_PER_TOKEN // 5) if window else BATCH_BYTES


def unread_remarks(owner_id: int, conversation_id: UUID, agent: ServedAgent) -> list[Remark]:
    """Only what was said to this agent. History that a client sent along has no run."""
    messages = Message.objects.filter(conversation=conversation_id)
    unread = messages.filter(role=Role.USER, run__agent=agent.id, run__mode=Mode.LIVE)
    if read := Reflection.objects.filter(conversation=conversation_id, agent=agent.id).first():
        unread = unread.filter(id__gt=read.through)
    if forgotten := Forgetting.objects.filter(owner=owner_id, fingerprint=EVERYTHING).first():
        unread = unread.filter(created_at__gt=forgotten.at)
    answers = messages.filter(role=Role.ASSISTANT, id__lt=OuterRef("id")).order_by("-id")
    after = Subquery(answers.values_list(Right("text", AFTER_CHARACTERS))[:1])
    remarks: list[Remark] = []
    size, room = 0, room_for(agent)
    for message in unread.annotate(after=after)[:BATCH_MESSAGES]:
        remark = Remark(message, _cut(message.text, room * 2 // 3), message.after or "")
        size += len((remark.text + remark.after).encode())
        if remarks and size > room:
            break
        remarks.append(remark)
    return remarks


def _cut(text: str, most_bytes: int) -> str:
    """People speak of themselves before or after what they paste."""
    encoded, half = text.encode(), most_bytes // 2
    if len(encoded) <= most_bytes:
        return text
    return (encoded[:half] + b" [...] " + encoded[-half:]).decode(errors="ignore")
