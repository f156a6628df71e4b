"""What people do with finished work: read a run, and rename or delete a conversation."""

from django.db import transaction

from agents.models import Agent
from agents.runs.models import UNFINISHED, Conversation, Run
from core.accounts.caller import Caller
from core.accounts.services import record_read
from core.errors import Conflict, NotFound
from core.writes import save_valid


def note_reading(caller: Caller, run: Run) -> None:
    """Call this whenever a run's words are shown. Staff who read another's run are audited."""
    if run.user_id != caller.user_id:
        record_read(caller, kind="run", subject_id=run.id, subject=str(run))


def may_read_context(caller: Caller, run: Run) -> bool:
    """The context holds the prompt, which only the agent's editors read."""
    return caller.is_admin or Agent.objects.editable_by(caller).filter(runs=run).exists()


def rename_conversation(caller: Caller, conversation: Conversation, title: str) -> None:
    with transaction.atomic():
        stored = _locked(caller, conversation)
        stored.title = title
        save_valid(stored)


def delete_conversation(caller: Caller, conversation: Conversation) -> None:
    """Its messages and runs go with it."""
    with transaction.atomic():
        stored = _locked(caller, conversation)
        if stored.runs.filter(status__in=UNFINISHED).exists():
            message = "The conversation is still on a turn. Cancel that first."
            raise Conflict(message, code="turn_in_progress")
        stored.delete()


def _locked(caller: Caller, conversation: Conversation) -> Conversation:
    owned = Conversation.objects.visible_to(caller).select_for_update()
    if stored := owned.filter(id=conversation.id).first():
        return stored
    raise NotFound(f"There is no conversation “{conversation.id}”.")
