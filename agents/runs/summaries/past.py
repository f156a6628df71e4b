"""What a turn is shown of its conversation, and whether a new summary is due after it."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.runs import history
from agents.runs.models import Conversation, Message, Role
from agents.spec import ContextPolicy
from providers.calls import Note


@dataclass(frozen=True, slots=True)
class Past:
    shown: Sequence[Message] = ()
    notes: Sequence[Note] = ()
    summary: str = ""
    summary_through: int = 0
    failed_before: int = 0
    unsummarized: int = 0  # counted no further than is needed; 0 where no summary is kept

    def next_summary_before(
        self, asked: Message, policy: ContextPolicy, *, is_full: bool
    ) -> int | None:
        """The id of the first message that a new summary would leave, if one is due.

        The latest turn is always left, since a retry may yet take it back.
        """
        after = policy.summarize_after_messages
        if not self.unsummarized or not (is_full or self.unsummarized + 2 >= after):
            return None
        span = min(after, policy.window_messages)
        kept = history.window(self.shown, 0 if is_full else max(0, span // 2 - 2))
        before = (kept[0] if kept else asked).id
        # After a failure, a few turns pass before the next try.
        since_failure = sum(self.failed_before <= message.id < before for message in self.shown)
        is_too_soon = self.failed_before and since_failure < span // 4
        return None if is_too_soon or len(kept) == self.unsummarized else before


def stored_past(
    conversation: Conversation, policy: ContextPolicy, before: int | None = None
) -> Past:
    """The summary and all that follows it, as far as the window allows."""
    size, after = policy.window_messages, policy.summarize_after_messages
    is_summarizing = bool(size and after)
    through = conversation.summary_through if is_summarizing else 0
    following = conversation.messages.filter(id__gt=through)
    if before:
        following = following.filter(id__lt=before)
    latest = list(following.order_by("-id")[: size + 1])[::-1]
    if not is_summarizing:
        return brought_past(latest, policy)

    shown = history.window(latest, size)
    notes = [Note(**note) for note in conversation.summary_notes]
    if _has_gap(latest, size):
        notes.insert(0, _gap(len(shown) if through else size, has_summary=bool(through)))
    count = following[:after].count() if size < len(latest) < after - 2 else len(latest)
    # A client that sends its own history begins a conversation with every request.
    is_continued = any(message.run_id for message in latest)
    summary, failed_before = conversation.summary, conversation.summary_failed_before
    return Past(shown, notes, summary, through, failed_before, count if is_continued else 0)


def brought_past(earlier: Sequence[Message], policy: ContextPolicy) -> Past:
    """The window alone."""
    size = policy.window_messages
    notes = [_gap(size, has_summary=False)] if len(earlier) > size else []
    return Past(history.window(earlier, size), notes)


def _has_gap(latest: Sequence[Message], size: int) -> bool:
    return len(latest) > size or (bool(latest) and latest[0].role != Role.USER)


def _gap(count: int, *, has_summary: bool) -> Note:
    message = f"The model was shown only the last {count} earlier messages."
    if has_summary:
        message += " It also had the summary, but some messages in between are not yet in that."
    return Note("context_cut", message)
