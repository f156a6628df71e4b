"""What a stored run was asked."""

import json

from agents.runs.history import window
from agents.runs.models import Message, Role, Run
from agents.spec import AgentSpec


def delegated_question(parent: Run, step: int) -> str:
    call = parent.stored_steps.get(number=step).data["call"]
    return str(json.loads(call["arguments"])["question"])


def messages_before(run: Run, spec: AgentSpec) -> list[Message]:
    """The earlier turns that its model was shown, and then its question. Empty if that is gone."""
    if run.parent and run.parent_step:
        return [Message(role=Role.USER, text=delegated_question(run.parent, run.parent_step))]
    messages = run.conversation.messages.defer("replay")
    # A retry moves the question to the next run.
    question = messages.filter(role=Role.USER, run__started_at__gte=run.started_at).first()
    if question is None:
        return []
    size = spec.context_policy.window_messages
    earlier = list(messages.filter(id__lt=question.id).reverse()[:size])[::-1]
    return [*window(earlier, size), question]
