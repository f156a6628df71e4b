"""What a stored run was asked."""

import json

from agents.runs.models import Message, Role, Run


def question_of(run: Run) -> Message | None:
    """A sub-agent's is made from its parent's call, and is not stored."""
    if run.parent and run.parent_step:
        call = run.parent.stored_steps.get(number=run.parent_step).data["call"]
        return Message(role=Role.USER, text=str(json.loads(call["arguments"])["question"]))
    # A retry moves the question to the next run.
    asked = Message.objects.filter(conversation=run.conversation_id, role=Role.USER)
    return asked.filter(run__started_at__gte=run.started_at).first()


def turns_before(question: Message, run: Run) -> list[Message]:
    """As many as the model was shown, which is fewer than its window where it had a summary."""
    shown = sum(message.role == "user" for message in run.context.messages[:-1])
    if question.pk is None or not shown:
        return []
    earlier = Message.objects.filter(conversation=question.conversation_id, id__lt=question.id)
    asked = earlier.filter(role=Role.USER).reverse().values_list("id", flat=True)[:shown]
    return list(earlier.filter(id__gte=min(asked, default=0)).defer("replay"))
