"""What a stored run was asked."""

import json

from agents.runs.history import window
from agents.runs.models import Message, Role, Run
from agents.spec import AgentSpec


def question_of(run: Run) -> Message | None:
    """A sub-agent's is made from its parent's call, and is not stored."""
    if run.parent and run.parent_step:
        call = run.parent.stored_steps.get(number=run.parent_step).data["call"]
        return Message(role=Role.USER, text=str(json.loads(call["arguments"])["question"]))
    # A retry moves the question to the next run.
    asked = Message.objects.filter(conversation=run.conversation_id, role=Role.USER)
    return asked.filter(run__started_at__gte=run.started_at).first()


def turns_before(question: Message, spec: AgentSpec) -> list[Message]:
    """As many as the model was shown."""
    if question.pk is None:
        return []
    size = spec.context_policy.window_messages
    earlier = Message.objects.filter(conversation=question.conversation_id, id__lt=question.id)
    return list(window(list(earlier.defer("replay").reverse()[:size])[::-1], size))
