"""What an agent would carry into a conversation's next turn, in sizes and names but no text."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from uuid import UUID

from agents.models import Agent
from agents.runs.context import Part, recalled
from agents.runs.models import Conversation, Memory, Message
from agents.runs.opening import Turn
from agents.runs.preview import Preview, imagine_turn, preview_of
from agents.runs.summaries.past import stored_past
from core.accounts.caller import Caller
from core.database import database_visit
from core.errors import NotFound
from providers.calls import Note
from providers.pricing import estimate_tokens


@dataclass(frozen=True, slots=True)
class Carried:
    kind: str
    label: str
    estimated_tokens: int
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Carrying:
    agent: str
    revision: int
    parts: list[Carried]
    notes: list[Note]

    @property
    def estimated_tokens(self) -> int:
        return sum(part.estimated_tokens for part in self.parts)


@dataclass(frozen=True, slots=True)
class _Situation:
    turn: Turn
    messages: int  # in the whole conversation
    summarized: int
    memories: int
    is_editor: bool


async def carrying(caller: Caller, agent: str | None, conversation: UUID | None) -> Carrying:
    """No agent is the conversation's, else the default one. Nothing is stored or paid for."""
    situation = await _situation(caller, agent, conversation)
    preview, served = await preview_of(situation.turn), situation.turn.agent
    return Carrying(served.name, served.revision, [*_parts(situation, preview)], preview.notes)


@database_visit
def _situation(caller: Caller, reference: str | None, conversation_id: UUID | None) -> _Situation:
    own = Conversation.objects.filter(owner_id=caller.user_id, is_unattended=False)
    conversation = own.filter(id=conversation_id).first() if conversation_id else None
    if conversation_id and conversation is None:
        raise NotFound(f"There is no conversation “{conversation_id}”.")
    usual = conversation.agent.name if conversation and conversation.agent else None
    turn = imagine_turn(caller, reference or usual, "")
    if conversation:
        past = stored_past(conversation, turn.agent.spec.context_policy)
        notes = [*past.notes, *turn.notes]
        turn = replace(
            turn, conversation_id=conversation.id, earlier=past.shown, past=past, notes=notes
        )
    messages = conversation.messages.all() if conversation else Message.objects.none()
    return _Situation(
        turn,
        messages.count(),
        messages.filter(id__lte=turn.past.summary_through).count(),
        Memory.objects.visible_to(caller).current().filter(agent=turn.agent.id).count(),
        Agent.objects.editable_by(caller).filter(id=turn.agent.id).exists(),
    )


def _parts(situation: _Situation, preview: Preview) -> Iterator[Carried]:
    turn = situation.turn
    yield from map(_measured, preview.system)
    if tools := preview.tools:
        names = ", ".join(tool.name for tool in tools)
        detail = names if situation.is_editor else f"{len(tools)} on offer"
        yield Carried("tools", "Tools", sum(tool.estimated_tokens for tool in tools), detail)
    for summary in recalled(turn):
        yield replace(
            _measured(summary), detail=f"Covers the first {situation.summarized} messages"
        )
    said = (str(each.replay or each.text) if tools else each.text for each in turn.earlier)
    shown = f"{len(turn.earlier)} of {situation.messages} messages"
    yield Carried("window", "Window", estimate_tokens([*said]) if turn.earlier else 0, shown)
    if memory := turn.agent.spec.memory:
        kept = f"{situation.memories} kept of you. Your next message picks up to {memory.top_k}."
        yield Carried("memories", "Memories", 0, kept)
    yield from map(_measured, preview.message)


def _measured(part: Part) -> Carried:
    return Carried(part.kind, part.label, part.estimated_tokens, part.name)
