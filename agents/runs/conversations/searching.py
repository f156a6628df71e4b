"""Finds conversations by the words in them.

It reads the messages of one page of conversations at a time. So a request's work does not grow with
the installation, part of a word matches in any language, and a turn has no index of words to write.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Min, Q

from agents.runs.models import Conversation, Message, Role
from core.errors import Invalid
from core.text import storable

MAX_WORDS = 10
EXCERPT_CHARS = 160
LEADING_CHARS = 24
# Only the commonest marks, and none that prose or a sum would use.
_PAIRED_MARKS = re.compile(r"(?<![\w*`])(\*\*|`)(?=\S)([^*`\n]+)\1")
_LINE_MARKS = re.compile(r"^(#{1,6} |```.*|\|[-:| ]+$)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Match:
    conversation: Conversation
    message: Message | None  # the first with the most words; None if only the title has them
    excerpt: str


def words_of(typed: str) -> list[str]:
    words = list(dict.fromkeys(storable(typed).split()))
    if not 0 < len(words) <= MAX_WORDS:
        raise Invalid(f"Search for 1 to {MAX_WORDS} words.", field="words")
    return words


def matches_among(conversations: Sequence[Conversation], words: Sequence[str]) -> list[Match]:
    """Those that have every word, in their title or in any of their messages."""
    held = _words_by_message(conversations, words)
    best: dict[Conversation, int | None] = {}
    for conversation in conversations:
        own, title = held[conversation.id], conversation.title.casefold()
        said = set().union(*own.values())
        if all(word in said or word.casefold() in title for word in words):
            best[conversation] = max(own, key=lambda id: len(own[id]), default=None)
    messages = Message.objects.defer("replay").in_bulk([id for id in best.values() if id])
    chosen = {conversation: messages.get(id) for conversation, id in best.items()}
    return [
        Match(conversation, message, _excerpt(_readable(message, words), words) if message else "")
        for conversation, message in chosen.items()
    ]


def _words_by_message(
    conversations: Sequence[Conversation], words: Sequence[str]
) -> dict[UUID, dict[int, set[str]]]:
    """Of a conversation's messages that have the same words, only the first."""
    tests = [Q(text__icontains=word) for word in words]
    flags = {f"has_{at}": test for at, test in enumerate(tests)}
    rows = Message.objects.filter(Q(*tests, _connector=Q.OR), conversation__in=conversations)
    firsts = rows.annotate(**flags).values_list("conversation", *flags).annotate(first=Min("id"))
    held: dict[UUID, dict[int, set[str]]] = defaultdict(dict)
    for conversation, *has, id in firsts.order_by("first"):
        held[conversation][id] = {word for word, is_in in zip(words, has, strict=True) if is_in}
    return held


def _readable(message: Message, words: Sequence[str]) -> str:
    """An answer without Markdown's marks, unless a word that was found would go with them."""
    if message.role == Role.USER:
        return message.text
    plain = _PAIRED_MARKS.sub(r"\2", _LINE_MARKS.sub("", message.text))
    written, left = message.text.casefold(), plain.casefold()
    is_whole = all(word in left for word in map(str.casefold, words) if word in written)
    return plain if is_whole else message.text


def _excerpt(text: str, words: Sequence[str]) -> str:
    """From a little before the longest word that it has, which tends to say the most."""
    longest_first = sorted(words, key=len, reverse=True)
    hits = (re.search(re.escape(word), text, re.IGNORECASE) for word in longest_first)
    at = next((hit.start() for hit in hits if hit), 0)
    start = max(0, at - LEADING_CHARS)
    if start:
        start = text.find(" ", start, at) + 1 or start
    end = start + EXCERPT_CHARS
    return "…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text))
