"""What a real run was shown, with one revision's own parts in place of another's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from agents.runs.context import CALLER_FACTS, revision_parts
from agents.runs.history import UNANSWERED
from agents.runs.opening import Turn
from agents.runs.skills.tags import is_tagged, tagged
from agents.runs.steps import Context
from agents.runs.store import PARAGRAPH
from agents.spec import AgentSpec
from providers.calls import Note
from providers.messages import Message, Text, ToolSchema

OLD_PASSAGES = Note(
    "retrieval_not_replayed",
    "This revision's folders or retrieval settings differ, but it was shown the recorded passages.",
)
OLD_WINDOW = Note(
    "window_not_replayed",
    "This revision's context policy differs, but it was shown the conversation as recorded.",
)
OLD_STATE = Note(
    "state_not_replayed",
    "This revision's state settings differ, but it was shown no other block than the recorded one.",
)


def question_in(context: Context) -> str:
    last = context.messages[-1].parts[-1]
    return last.text if isinstance(last, Text) else ""


def restaged(shown: Context, then: AgentSpec, turn: Turn, tools: tuple[ToolSchema, ...]) -> Context:
    """Only what comes from a revision is named here. Whatever else a turn carries is kept."""
    _, heading, rest = shown.system.removeprefix(then.prompt.body).partition(CALLER_FACTS)
    system = PARAGRAPH.join([*(part.text for part in revision_parts(turn)), heading + rest])
    *earlier, asked = shown.messages
    messages = (*(earlier if tools else _without_calls(earlier)), _with_own_skills(asked, turn))
    shown = shown if turn.agent.spec.state else replace(shown, state="")
    return replace(shown, system=system, messages=messages, tools=tools, skills=turn.skills.ids)


def untried_changes(then: AgentSpec, now: AgentSpec) -> Iterator[Note]:
    if (then.scopes, then.retrieval) != (now.scopes, now.retrieval):
        yield OLD_PASSAGES
    if then.context_policy != now.context_policy:
        yield OLD_WINDOW
    if now.state and then.state != now.state:
        yield OLD_STATE


def _with_own_skills(asked: Message, turn: Turn) -> Message:
    """They go where the original's were, or else after the first aside, which is the time."""
    *asides, question = asked.parts
    old = [at for at, part in enumerate(asides) if isinstance(part, Text) and is_tagged(part.text)]
    kept = [part for at, part in enumerate(asides) if at not in old]
    place = min(old, default=1)
    kept[place:place] = [Text(tagged(each.name, each.content)) for each in turn.skills.matched]
    return replace(asked, parts=(*kept, question))


def _without_calls(earlier: Sequence[Message]) -> Iterator[Message]:
    """As any turn with no tools is shown its history, since some providers refuse calls then."""
    for is_asked, messages in groupby(earlier, lambda message: message.role == "user"):
        if is_asked:
            yield from messages
        elif said := PARAGRAPH.join(filter(None, (message.text for message in messages))):
            yield Message("assistant", (Text(said),))
        else:
            yield UNANSWERED
