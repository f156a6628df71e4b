"""What a first turn would show its model. It is prepared as a real one, but not stored."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from uuid import uuid4

from agents.runs.checkpoint import budget_for
from agents.runs.context import Part, asides, front
from agents.runs.memories.shown import as_remembered
from agents.runs.models import Message, Role
from agents.runs.opening import Turn
from agents.runs.paying import account_for
from agents.runs.preparing import Preparation
from agents.runs.serving import DRAFT, serve
from agents.runs.skills.choosing import choose_skills
from agents.runs.steps import Context
from core.accounts.caller import Caller
from core.database import database_visit
from knowledge.evidence import as_evidence
from providers.calls import Note
from providers.tools.tool import Output
from providers.tools.toolbox import open_toolbox


@dataclass(frozen=True, slots=True)
class Preview:
    revision: int
    tools: list[Part]
    system: list[Part]
    message: list[Part]
    notes: list[Note]

    @property
    def estimated_tokens(self) -> int:
        return sum(part.estimated_tokens for part in (*self.tools, *self.system, *self.message))


async def preview_turn(caller: Caller, name: str, revision: int | None, message: str) -> Preview:
    """For the agent's editors, since only they may name a revision. None is the newest."""
    reference = f"{name}@{revision or DRAFT}"
    return await preview_of(await database_visit(imagine_turn)(caller, reference, message))


async def preview_of(turn: Turn) -> Preview:
    account = account_for(turn.caller, turn.agent, turn.mode, run_id=None)
    preparation = Preparation(turn, budget_for(turn, account), _never_ask)
    preparation.notes += await preparation.open_catalog()
    async with open_toolbox(
        turn.agent.servers, preparation.builtins, turn.agent.endpoint.max_tools
    ) as box:
        context = await preparation.context(box.schemas)
    tools = [
        Part("tool", f"{t.description}\n{json.dumps(t.input_schema, ensure_ascii=False)}", t.name)
        for t in context.tools
    ]
    notes = list(dict.fromkeys([*turn.notes, *box.notes, *preparation.notes]))
    return Preview(turn.agent.revision, tools, [*front(turn)], [*_message(turn, context)], notes)


async def _never_ask(*call: object) -> Output:
    raise AssertionError("A preview calls no tool.")


def imagine_turn(caller: Caller, reference: str | None, text: str) -> Turn:
    agent = serve(caller, reference)
    skills = choose_skills(caller, agent.spec, text, use_tools=True)
    return Turn(
        run_id=uuid4(),
        conversation_id=uuid4(),
        caller=caller,
        agent=agent,
        earlier=(),
        asked=Message(role=Role.USER, text=text),
        instructions="",
        notes=[*agent.notes, *agent.shelf.notes, *skills.notes],
        use_tools=True,
        has_attachments=False,
        skills=skills,
    )


def _message(turn: Turn, context: Context) -> Iterator[Part]:
    if context.passages:
        yield Part("passages", as_evidence(context.passages))
    if context.memories:
        yield Part("memories", as_remembered(context.memories))
    if context.state and (state := turn.agent.spec.state):
        yield Part("state", context.state, state.namespace)
    yield from asides(turn)
    if turn.asked.text:
        yield Part("message", turn.asked.text)
