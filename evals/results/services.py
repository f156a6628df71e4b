"""Starts both runs of a comparison, and finds two that exist."""

from dataclasses import dataclass, replace

from django.db import transaction

from agents.models import Agent
from core.accounts.caller import Caller
from core.errors import Conflict, Invalid, NotFound
from evals.models import EvalRun, Suite
from evals.running.starting import EvalRequest, start_eval


@dataclass(frozen=True, slots=True)
class Side:
    revision: int | None = None
    model: str = ""


@transaction.atomic
def start_comparison(
    caller: Caller, suite: Suite, before: Side, after: Side, shared: EvalRequest
) -> tuple[EvalRun, EvalRun]:
    """Both runs are new, since the cases, the judge and the tools may all have changed.

    `after` is by default the newest revision. `before` is by default the same one if a model is
    named, and otherwise the one that it would replace.
    """
    suite.require_editor(caller)
    suite.agent.require_editor(caller)
    later, earlier = after.revision, before.revision
    if later is None:
        later = suite.agent.revisions.only("number").latest("number").number
    if earlier is None:
        earlier = later if before.model or after.model else _replaced_by(later, suite.agent)
    return (
        start_eval(caller, suite, replace(shared, revision=earlier, model=before.model)),
        start_eval(caller, suite, replace(shared, revision=later, model=after.model)),
    )


def find_both(caller: Caller, before_id: int, after_id: int) -> tuple[EvalRun, EvalRun]:
    rows = EvalRun.objects.visible_to(caller)
    rows = rows.select_related("suite", "agent", "judge", "started_by")
    found = {row.id: row for row in rows.filter(id=before_id) | rows.filter(id=after_id)}
    if missing := {before_id, after_id} - found.keys():
        raise NotFound(f"There is no eval run “{min(missing)}”.")
    if found[before_id].suite_id != found[after_id].suite_id:
        raise Invalid("Only two runs of one suite can be compared.")
    return found[before_id], found[after_id]


def _replaced_by(revision: int, agent: Agent) -> int:
    """With nothing published, callers had the revision before."""
    replaced = agent.published or revision - 1
    if replaced in (0, revision):
        standing = "published" if replaced else "first"
        message = f"Revision {revision} is the {standing} one. Edit {agent}, or try another model."
        raise Conflict(message, code="nothing_to_compare")
    return replaced
