"""Saves, checks and deletes workflows."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.core.exceptions import ValidationError

from agents.workflows.document.checks import graph_problems, kind_problems, prepare_checks
from agents.workflows.document.problems import MAX_PROBLEMS, Problem, refuse_any, with_lines
from agents.workflows.document.reading import Draft, read_draft
from agents.workflows.document.stored import heading_of, tag_of
from agents.workflows.kinds import step_kinds
from agents.workflows.models import Workflow, WorkflowVersion
from agents.workflows.models.run import UNDER_WAY
from core.accounts.caller import Caller
from core.accounts.models import Organization, User
from core.errors import AppError, Conflict, Invalid
from core.parsing import unicode_text
from core.text import storable
from core.writes import configuring, current_reason, delete_unused, first_problem, save_valid
from core.written import Written
from core.yaml_writing import to_yaml


@dataclass
class Change:
    """A document on its way into a workflow. `source` is its text, or its parsed value."""

    caller: Caller
    source: Written | Any
    draft: Draft
    workflow: Workflow

    @classmethod
    def of(cls, caller: Caller, name: str, source: Written | Any, draft: Draft) -> "Change":
        """With no `name`, the document's own is taken."""
        name = name or draft.heading.name
        stored = Workflow.objects.visible_to(caller).filter(name=name).first()
        workflow = stored or Workflow(name=name)
        workflow.require_editor(caller)
        return cls(caller, source, draft, workflow)

    def own_problems(self) -> list[Problem]:
        """All but those of what its steps name."""
        problems = [*self.draft.problems, *islice(graph_problems(self.draft), MAX_PROBLEMS)]
        try:
            self._take_heading()
        except Conflict:
            raise
        except AppError as error:
            if self.draft.steps or not problems:
                problems.insert(0, Problem.of(error))
        return problems

    def kind_problems(self) -> list[Problem]:
        name, organization_id = self.workflow.name, self.workflow.organization_id
        return list(
            islice(kind_problems(self.draft, self.caller, name, organization_id), MAX_PROBLEMS)
        )

    def problems(self) -> list[Problem]:
        found = self.own_problems()
        fields = {each.field for each in found}
        return found + [each for each in self.kind_problems() if each.field not in fields]

    def store(self, *, take_over: bool = False) -> None:
        """Adds a version, unless the newest says the same.

        Steps reach secrets and servers by the rights of a version's author. To `take_over` is to
        become that author even so.
        """
        workflow, text = self.workflow, self._text()
        before = Workflow.objects.filter(pk=workflow.pk).first()
        definition = json.dumps(self.draft.definition, ensure_ascii=False)
        workflow.save()
        if (
            before
            and (heading_of(before), before.latest.definition_json)
            == (heading_of(workflow), definition)
            and text in (None, before.latest.source)
            and not (take_over and before.latest.author_id != self.caller.user_id)
        ):
            return
        workflow.latest = WorkflowVersion.objects.create(
            workflow=workflow,
            number=before.latest.number + 1 if before else 1,
            definition_json=definition,
            source=text or to_yaml(heading_of(workflow) | self.draft.definition),
            author_id=self.caller.user_id,
            reason=current_reason(),
        )

    def _take_heading(self) -> None:
        workflow, heading = self.workflow, self.draft.heading
        if not workflow.name:
            raise Invalid("This key is required.", field="name")
        if heading.name not in ("", workflow.name):
            problem = f"It is “{heading.name}”, but this workflow is called “{workflow.name}”."
            raise Invalid(problem, field="name")
        organizations = Organization.objects.visible_to(self.caller) | Organization.objects.filter(
            id=workflow.organization_id or 0
        )
        workflow.description = heading.description
        workflow.organization = organizations.filter(name=heading.organization or "").first()
        if heading.organization and workflow.organization is None:
            problem = f"There is none with the name “{heading.organization}”."
            raise Invalid(problem, field="organization")
        workflow.settle_ownership(self.caller)
        try:
            workflow.full_clean()
        except ValidationError as error:
            raise first_problem(error) from error

    def _text(self) -> str | None:
        """YAML is kept as it was written, for the sake of its comments."""
        if not isinstance(self.source, Written) or self.source.is_json:
            return None
        return storable(unicode_text(self.source.source)).replace("\r\n", "\n")


def save_workflow(
    caller: Caller, name: str, document: Written | Any, *, expected: Collection[str] = ()
) -> tuple[Workflow, bool]:
    """Also says whether it is new. `expected` has the tags that it may have now; "" is absence."""
    caller.require_staff("save workflows")
    draft = read_draft(document)
    prepare_checks(draft, caller)
    refuse_any(Change.of(caller, name, document, draft).problems(), document)
    with configuring(caller):
        change = Change.of(caller, name, document, draft)
        is_new = change.workflow.pk is None
        require_unchanged(change.workflow, expected)
        refuse_any(change.own_problems(), document)
        change.store(take_over=True)
    return change.workflow, is_new


def check_workflow(
    caller: Caller, name: str, document: Written | Any
) -> tuple[Draft, list[Problem]]:
    """What `save_workflow` would say. It saves nothing."""
    caller.require_staff("check workflows")
    draft = read_draft(document)
    prepare_checks(draft, caller)
    try:
        problems = Change.of(caller, name, document, draft).problems()
    except Conflict as error:
        problems = [Problem.of(error)]
    return draft, with_lines(problems, document)


def require_unchanged(workflow: Workflow, expected: Collection[str]) -> None:
    if not expected or ({tag_of(workflow), "*"} if workflow.pk else {""}) & set(expected):
        return
    if "" in expected:
        raise Conflict("A workflow with this name already exists.", code="name_taken", field="name")
    fate = f"is now at version {workflow.latest.number}" if workflow.pk else "does not exist"
    raise Conflict(f"{workflow} {fate}, so nothing was saved.", code="edit_conflict")


def give_workflow(caller: Caller, workflow: Workflow, owner: User) -> None:
    with configuring(caller):
        workflow.refresh_from_db()
        workflow.require_editor(caller)
        workflow.owner = owner
        workflow.settle_ownership(caller)
        save_valid(workflow)


def delete_workflow(caller: Caller, workflow: Workflow) -> None:
    with configuring(caller):
        workflow.require_editor(caller)
        # Storing a run takes a share of this lock, so none can start in between.
        Workflow.objects.select_for_update().filter(pk=workflow.pk).first()
        if workflow.runs.filter(status__in=UNDER_WAY).exists():
            raise Conflict(f"{workflow} has runs under way. Cancel them first.", code="in_use")
        step_kinds()  # whose modules say what else uses a row
        delete_unused(workflow)
