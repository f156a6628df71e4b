"""A conversation as a file to keep or pass on.

It is plain text. As Markdown, an image that a model wrote would be fetched by whatever opened it.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, tzinfo
from zoneinfo import ZoneInfo

from django.db.models import Prefetch
from django.utils.text import slugify

from agents.runs.models import Attachment, Conversation, Message, Role, Run, RunStatus
from agents.runs.retrieval.cited import documents_by_answer
from agents.runs.retrieval.reading import Cited
from core.accounts.caller import Caller
from core.downloads import in_batches

MESSAGES_AT_ONCE = 200


def file_name_of(conversation: Conversation) -> str:
    return f"{slugify(conversation.title, allow_unicode=True) or 'conversation'}.txt"


def as_text(caller: Caller, conversation: Conversation) -> Iterator[str]:
    zone = ZoneInfo(caller.profile.timezone) if caller.profile.timezone else UTC
    yield f"{conversation.title}\n"
    runs = Run.objects.only("conversation", "agent_name", "status")
    messages = conversation.messages.defer("replay").prefetch_related(
        Prefetch("run", runs),
        Prefetch("original_run", runs),
        Prefetch("attachments", Attachment.objects.defer("image")),
    )
    for batch in in_batches(messages, MESSAGES_AT_ONCE):
        cited = documents_by_answer(caller, [m.shown_run for m in batch if m.shown_run])
        for message in batch:
            run = message.shown_run
            yield _entry(message, cited.get(run.id, ()) if run else (), zone)


def _entry(message: Message, cited: Sequence[Cited], zone: tzinfo) -> str:
    run, lines = message.shown_run, [message.text]
    if message.role == Role.USER:
        speaker = "You"
        lines += [f"[Attached: {attachment.name}]" for attachment in message.attachments.all()]
        if run and run.status != RunStatus.SUCCEEDED:
            lines.append(f"[Not answered in full: {run.status}]")
    else:
        speaker = run.agent_name if run else "Assistant"
        lines += [f"[Source: {each.source}]" for each in cited]
    heading = f"--- {speaker}, {message.created_at.astimezone(zone):%Y-%m-%d %H:%M %Z} ---"
    return "\n".join(["", heading, *filter(None, lines), ""])
