"""The block that rides with a turn's message. A turn goes on without it if it must."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from agents.runs.state.access import identity_of, namespace_of, unavailable
from agents.spec import StateSpec
from core.database import database_visit
from core.errors import AppError
from knowledge.state.block import Block, Budget
from knowledge.state.models import Namespace
from knowledge.state.showing import installation_budget, read_block
from providers.calls import Note

if TYPE_CHECKING:
    from agents.runs.opening import Turn

UNREAD = "(state could not be read for this turn)"


async def block_for(turn: "Turn") -> tuple[str, list[Note]]:
    state = turn.agent.spec.state
    if state is None or Budget().under(state).is_off:
        return "", []
    try:
        namespace, budget = await _opened(turn, state)
        block = await read_block(namespace, budget, identity_of(turn))
    except AppError as error:
        said = f'<agent-state namespace="{state.namespace}">{UNREAD}</agent-state>'
        return said, [unavailable(error)]
    return block.text, [*shortfalls(block, budget)]


@database_visit
def _opened(turn: "Turn", state: StateSpec) -> tuple[Namespace, Budget]:
    return namespace_of(turn, state), installation_budget().under(state)


def shortfalls(block: Block, budget: Budget) -> Iterator[Note]:
    if cut := ", ".join(block.cut):
        yield Note("state_truncated", f"The state budget of {budget.chars} characters cut {cut}.")
    if block.more_views:
        message = f"The state budget left out every view after the first {budget.views}."
        yield Note("state_truncated", message)
    if broken := ", ".join(block.broken):
        yield Note("state_view_failed", f"These views could not be read: {broken}.")
