"""Giving feedback, taking it back, and dealing with it."""

from django.utils import timezone

from agents.runs.models import UNFINISHED, Feedback, Run
from core.accounts.caller import Caller
from core.errors import Conflict, NotFound
from core.text import storable
from providers.tools.tool import Mode


def give_feedback(caller: Caller, run: Run, rating: str, comment: str | None = None) -> Feedback:
    """Replaces the caller's own, and with None keeps its comment. A change reopens it."""
    if not Run.objects.visible_to(caller).filter(id=run.id).exists():
        raise NotFound(f"There is no run “{run.id}”.")
    if run.mode != Mode.LIVE:
        raise Conflict("Feedback is for real runs, and this is a trial.", code="not_a_real_run")
    if run.status in UNFINISHED:
        raise Conflict("This run has not ended yet.", code="run_unfinished")
    given = {"rating": rating} | ({} if comment is None else {"comment": storable(comment).strip()})
    feedback, _ = Feedback.objects.get_or_create(given, run=run, user_id=caller.user_id)
    unlike = Feedback.objects.filter(id=feedback.id).exclude(**given)
    if unlike.update(**given, handled=False, given_at=timezone.now()):
        feedback.refresh_from_db()
    return feedback


def withdraw_feedback(caller: Caller, run: Run) -> None:
    run.feedback.filter(user=caller.user_id).delete()


def mark_feedback(caller: Caller, feedback: Feedback, *, handled: bool) -> None:
    if not Feedback.objects.visible_to(caller).filter(id=feedback.id).update(handled=handled):
        raise NotFound(f"There is no feedback “{feedback.id}”.")
