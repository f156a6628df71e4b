"""Meets a provider's "context too long" by cutting the request and asking once more.

Only whole turns are left out, and results are shortened in place, so every call keeps its result.
"""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

from agents.runs.summaries.wording import summary_in, with_middle_cut
from providers.budget import RunBudget
from providers.calls import Endpoint, ModelEvent, Note, Request, TextDelta
from providers.errors import ProviderError
from providers.gateway import call_model
from providers.messages import Message, Part, Text, ToolResult
from providers.pricing import BYTES_PER_TOKEN, context_tokens, estimate_input_tokens

SHORTEST_BYTES, LONGEST_BYTES = 400, 8000  # what is left of a text that is cut

SHORTENED = Note(
    "context_shortened",
    "The model could not read it all, so it was asked again with older turns left out"
    " or long texts cut.",
)


@dataclass
class Cutter:
    """One for each run, so that a later round does not send again what was just refused."""

    room: int | None = None  # in tokens, for the messages

    async def call(
        self, endpoint: Endpoint, request: Request, question_at: int, budget: RunBudget
    ) -> AsyncGenerator[ModelEvent, None]:
        sent = request if self.room is None else fitted(request, question_at, self.room)
        spoke = False
        try:
            async with aclosing(call_model(endpoint, sent, budget)) as events:
                async for event in events:
                    spoke = spoke or isinstance(event, TextDelta)
                    yield event
            return
        except ProviderError as error:
            if spoke or error.code != "context_too_long":
                raise
            self.room = _tokens(sent.messages) // 2
            if window := context_tokens(endpoint):
                self.room = min(self.room, window // 2)
            shorter = fitted(request, question_at, self.room)
            if shorter == sent:
                raise
        yield SHORTENED
        async with aclosing(call_model(endpoint, shorter, budget)) as events:
            async for event in events:
                yield event


def fitted(request: Request, question_at: int, room: int) -> Request:
    """Cuts long results and old texts, then the oldest turns, then what rides with the question.

    The question's own words and the summary are never cut.
    """
    if _tokens(request.messages) <= room:
        return request
    most = max(SHORTEST_BYTES, min(LONGEST_BYTES, room * BYTES_PER_TOKEN // 4))
    first, *rest = request.messages
    summary = first.parts[:1] if summary_in(first) else ()
    messages = [replace(first, parts=first.parts[len(summary) :]), *rest]
    earlier = [_cut(message, most) for message in messages[:question_at]]
    question, *since = messages[question_at:]
    since = [_cut_results(message, most) for message in since]

    over = _tokens([*earlier, question, *since]) - room
    start = 0
    while start < len(earlier) and (over > 0 or earlier[start].role != "user"):
        over -= _tokens([earlier[start]])
        start += 1

    most = room * BYTES_PER_TOKEN
    while over > 0 and most > SHORTEST_BYTES:
        most = max(SHORTEST_BYTES, most * 3 // 4)
        riding = tuple(_cut_part(part, most) for part in question.parts[:-1])
        question = replace(question, parts=(*riding, question.parts[-1]))
        since = [_cut_results(message, most) for message in since]
        over = _tokens([question, *since]) - room

    kept = [*earlier[start:], question, *since]
    kept[0] = replace(kept[0], parts=(*summary, *kept[0].parts))
    return replace(request, messages=tuple(kept))


def _tokens(messages: Sequence[Message]) -> int:
    return estimate_input_tokens(Request("", tuple(messages)))


def _cut_results(message: Message, most: int) -> Message:
    return _cut(message, most) if message.role == "tool" else message


def _cut(message: Message, most: int) -> Message:
    return replace(message, parts=tuple(_cut_part(part, most) for part in message.parts))


def _cut_part(part: Part, most: int) -> Part:
    match part:
        case ToolResult():
            return replace(part, content=with_middle_cut(part.content, most))
        case Text() if (shorter := with_middle_cut(part.text, most)) != part.text:
            return type(part)(shorter)  # what is private stays so
    return part
