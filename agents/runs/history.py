"""How earlier turns are shown to the model.

An answer carries its calls and their results inside it, so a window can never part them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from agents.runs import models
from agents.runs.skills.tool import READ_SKILL
from agents.runs.steps import Step, ToolStep, messages_of
from providers.messages import Image, Message, Part, Reasoning, Text, ToolResult

REPLAYED_RESULT_CHARS = 4000
NOT_REPLAYED = "[What this found is not kept. Call again if you need it.]"
UNANSWERED = Message("assistant", (Text("(This turn ended without an answer.)"),))
MESSAGES_JSON = TypeAdapter(list[Message])


def replay_of(steps: Sequence[Step], unfinished_text: str = "") -> Any:
    """The JSON for an answer's `replay`, or None if its text says it all."""
    kept = [step for step in steps if isinstance(step, ToolStep) or not step.problems]
    messages = [
        replace(message, parts=parts)
        for message in messages_of(map(_without_passages, kept))
        # Reasoning is signed over its context, which the next turn will have changed.
        if (parts := tuple(_shortened(p) for p in message.parts if not isinstance(p, Reasoning)))
    ]
    if not any(
        getattr(p, "vendor", None) or not isinstance(p, Text) for m in messages for p in m.parts
    ):
        return None
    if unfinished_text.strip():
        messages.append(Message("assistant", (Text(unfinished_text),)))
    elif messages[-1].role == "tool":
        messages.append(UNANSWERED)
    return MESSAGES_JSON.dump_python(messages, mode="json")


def window(earlier: Sequence[models.Message], size: int) -> Sequence[models.Message]:
    """The last `size` messages or fewer, starting with a person's."""
    kept = earlier[max(0, len(earlier) - size) :]
    start = next((at for at, m in enumerate(kept) if m.role == models.Role.USER), len(kept))
    return kept[start:]


def as_shown(
    earlier: Sequence[models.Message], images: Mapping[int, Sequence[Image]], *, with_calls: bool
) -> list[Message]:
    """Calls are left out when no tool is on offer, since some providers then refuse them."""
    shown: list[Message] = []
    for message in earlier:
        if message.replay and with_calls:
            shown += MESSAGES_JSON.validate_python(message.replay)
        elif message.role == models.Role.USER:
            shown.append(Message("user", (*images.get(message.id, ()), Text(message.text))))
        else:
            has_text = message.text.strip()
            shown.append(Message("assistant", (Text(message.text),)) if has_text else UNANSWERED)
    return shown


def _shortened(part: Part) -> Part:
    if isinstance(part, ToolResult) and len(part.content) > REPLAYED_RESULT_CHARS:
        cut = f"{part.content[:REPLAYED_RESULT_CHARS]}\n[Cut here. Call again for the rest.]"
        return replace(part, content=cut)
    return part


def _without_passages(step: Step) -> Step:
    """Documents and skills change, and so do rights to them."""
    if isinstance(step, ToolStep) and (
        step.passages or step.sources is not None or (step.server, step.tool) == ("", READ_SKILL)
    ):
        return replace(step, result=NOT_REPLAYED, passages=())
    return step
