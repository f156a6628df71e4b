"""Erases one person: locks them out at once, and leaves the deleting to a job."""

import time

from django.db.models import Model, Q, QuerySet
from django.utils.text import get_text_list

from agentconsole.privacy.rules import RULES, Fate, Rule
from agents.runs.models import UNFINISHED, Conversation, Run
from agents.runs.retention import in_batches
from core.accounts.caller import Caller
from core.accounts.leaving import end_access
from core.accounts.models import User
from core.accounts.services import delete_user, save_user
from core.artifacts.store import collect_unused
from core.errors import Conflict, Invalid
from core.jobs import RunningJob, enqueue, job_kind
from core.jobs.models import Job
from core.writes import configuring
from evals.models import Trial

POLL_SECONDS = 0.5


def start_erasing(caller: Caller, person: User, confirmed_name: str) -> Job:
    caller.require_admin("erase people")
    if confirmed_name != person.username:
        raise Invalid(f"Repeat the username, {person}, to confirm.", field="confirm")
    with configuring(caller):
        require_erasable(caller, person)
        person.refresh_from_db()
        person.is_active = False
        save_user(caller, person)
        subject = f"Person {person.id}"  # the job outlives them, so it goes without their name
        return enqueue(erase_person, caller, subject=subject, key=subject, person_id=person.id)


def require_erasable(caller: Caller, person: User) -> None:
    if person.id == caller.user_id:
        raise Conflict("Another admin must erase you.", code="own_account")
    owned = [rule.rows_of(person) for rule in RULES if rule.fate is Fate.HAND_ON]
    if held := [_counted(rows) for rows in owned if rows.exists()]:
        message = f"{person} still owns {get_text_list([*held], 'and')}. Hand that over first."
        raise Conflict(message, code="in_use")


@job_kind("erase_person")
def erase_person(job: RunningJob, person_id: int) -> None:
    if (person := User.objects.filter(id=person_id).first()) is None:
        return
    if person.is_active:
        raise Conflict("This person has been activated again.", code="reactivated")
    caller = job.caller
    caller.require_admin("erase people")
    require_erasable(caller, person)
    _stop_work(job, person)
    in_batches(job, _trials_of_their_cases(person), QuerySet.delete)
    for rule in RULES:
        _apply(job, rule, person)
    with job.committing():
        delete_user(caller, person)
    collect_unused()


def _stop_work(job: RunningJob, person: User) -> None:
    """A run whose process is gone ends when its lease lapses, so the wait is bounded."""
    while True:
        with configuring(job.caller):
            end_access(person)
        if not Run.objects.filter(user=person, parent=None, status__in=UNFINISHED).exists():
            return
        job.report(0, 0, "Waiting for their runs to end")
        time.sleep(POLL_SECONDS)


def _trials_of_their_cases(person: User) -> QuerySet[Conversation]:
    """These belong to whoever started the eval, and repeat what the person once asked."""
    trials = Trial.objects.filter(result__case__source_run__user=person)
    asked = Q(id__in=trials.values("run__conversation"))
    return Conversation.objects.filter(asked | Q(id__in=trials.values("judge_run__conversation")))


def _apply(job: RunningJob, rule: Rule, person: User) -> None:
    rows = rule.rows_of(person)
    if rule.fate is Fate.DELETE:
        in_batches(job, rows.exclude(rule.spared(person)) if rule.spared else rows, QuerySet.delete)
    if rule.fate is Fate.UNLINK or rule.spared:
        with job.committing():
            rows.update(**{rule.path: None, **rule.cleared})


def _counted(rows: QuerySet[Model]) -> str:
    count, kind = rows.count(), rows.model._meta
    return f"{count} {kind.verbose_name if count == 1 else kind.verbose_name_plural}"
