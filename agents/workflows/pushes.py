"""Saves workflows from files, without overwriting what was edited elsewhere, as for agents."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from django.db import connection, transaction

from agents.services.pushes import MAX_BASES, blaming
from agents.workflows.document.checks import prepare_checks
from agents.workflows.document.problems import refuse_any
from agents.workflows.document.reading import read_draft
from agents.workflows.document.stored import document_of, origin_of, tag_of
from agents.workflows.models import WorkflowPushRecord
from agents.workflows.services import Change
from core.accounts.caller import Caller
from core.errors import Conflict, Invalid
from core.writes import configuring


@dataclass(frozen=True)
class WorkflowDifference:
    workflow: str
    key: str
    stored: Any
    sent: Any


@dataclass(frozen=True)
class PushedWorkflow:
    name: str
    outcome: Literal["created", "changed", "unchanged"]
    differences: list[WorkflowDifference]


class WorkflowConflict(Conflict):
    code = "edit_conflict"

    def __init__(self, differences: Sequence[WorkflowDifference]) -> None:
        names = ", ".join(dict.fromkeys(f"“{each.workflow}”" for each in differences))
        problem = f"This would overwrite edits made to the workflow {names} outside a push."
        super().__init__(f"{problem} Nothing was saved. Pull first, or force it.")
        self.differences = differences

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"differences": [vars(each) for each in self.differences]}


@contextmanager
def pushing_workflows(
    caller: Caller,
    documents: Sequence[Any],
    bases: Mapping[str, str],
    *,
    reason: str = "",
    force: bool = False,
    dry_run: bool = False,
) -> Iterator[list[PushedWorkflow]]:
    """Saves all or none. An error's field starts with `workflows[N]`.

    What the steps name is looked up only at the end. So these workflows, and agents that are
    saved within, may name each other in any order.
    """
    caller.require_staff("push workflows")
    drafts = []
    for index, document in enumerate(documents):
        with blaming(f"workflows[{index}]"):
            drafts.append(read_draft(document))
        prepare_checks(drafts[-1], caller)
    changes: list[Change] = []
    pushed: dict[str, PushedWorkflow] = {}
    lost: list[WorkflowDifference] = []
    with configuring(caller, reason):
        for index, (document, draft) in enumerate(zip(documents, drafts, strict=True)):
            with blaming(f"workflows[{index}]"):
                if (name := draft.heading.name) in pushed:
                    raise Invalid(f"Another document is also named “{name}”.", field="name")
                changes.append(Change.of(caller, name, document, draft))
                pushed[name], overwrites = _push(changes[-1], bases.get(name))
                lost += pushed[name].differences if overwrites else []
        yield list(pushed.values())
        # Runs the deferred triggers, since an agent is not found until it has a revision.
        connection.check_constraints()
        for index, change in enumerate(changes):
            with blaming(f"workflows[{index}]"):
                refuse_any(change.kind_problems(), None)
        if lost and not force:
            raise WorkflowConflict(lost)
        transaction.set_rollback(dry_run)


def _push(change: Change, base: str | None) -> tuple[PushedWorkflow, bool]:
    """Also says whether the file has missed an edit."""
    workflow = change.workflow
    before, tag_before = (document_of(workflow), tag_of(workflow)) if workflow.pk else ({}, "")
    refuse_any(change.own_problems(), None)
    change.store()
    after = document_of(workflow)
    differences = [
        WorkflowDifference(workflow.name, key, before.get(key), after.get(key))
        for key in after | before
        if json.dumps(before.get(key)) != json.dumps(after.get(key))
    ]

    record, _ = WorkflowPushRecord.objects.get_or_create(workflow=workflow)
    was_edited = record.tag != tag_before
    is_ours = bool(base and base.startswith(f"{origin_of(workflow)}-"))
    has_missed = base != tag_before and (was_edited or (is_ours and base not in record.bases))
    # Once a push has taken an edit in, files that were pulled before it are behind.
    older = [] if was_edited else record.bases
    record.tag = tag_of(workflow)
    record.bases = [*dict.fromkeys(filter(None, [record.tag, base, *older]))][:MAX_BASES]
    record.save()
    if not before:
        return PushedWorkflow(workflow.name, "created", differences), False
    outcome: Literal["changed", "unchanged"] = "changed" if differences else "unchanged"
    return PushedWorkflow(workflow.name, outcome, differences), has_missed
