"""A run acts as one person, but others write its steps and read its results."""

from collections.abc import Callable, Iterator

from agents.workflows.engine.running import RunningStep
from agents.workflows.models.run import WorkflowRun
from agents.workflows.models.workflow import Workflow
from core.accounts.caller import Caller
from core.errors import Forbidden


def lineage(run: WorkflowRun | None) -> Iterator[WorkflowRun]:
    """The run, and those above it, which its result goes up to."""
    while run:
        yield run
        run = WorkflowRun.objects.filter(id=run.parent.run_id).first() if run.parent else None


def author_of(run: WorkflowRun) -> Caller:
    """Whoever chose its steps, with the rights that they have now."""
    return (run.version.author or run.workflow.owner).caller


def editors_of(run: WorkflowRun) -> list[Caller]:
    return editors_of_workflow(run.workflow)


def editors_of_workflow(workflow: Workflow) -> list[Caller]:
    """Its owner, and someone with no more rights than any author of its organization."""
    editors = [workflow.owner.caller]
    if organization_id := workflow.organization_id:
        editors.append(Caller(0, "", "author", frozenset([organization_id])))
    return editors


def everyone_who_reads(step: RunningStep) -> list[Caller]:
    others = (each for run in lineage(step.run) for each in [author_of(run), *editors_of(run)])
    return [step.caller, *others]


def keep_from_others(step: RunningStep, closed_to: Callable[[Caller], str | None]) -> None:
    """`closed_to` names something that the step would reach, and that person may not.

    It is enough to hide the run from an editor. An author could have a later step send it out.
    """

    def first_closed(person: Caller) -> str | None:
        is_entitled = person.is_admin or person.user_id == step.caller.user_id
        return None if is_entitled else closed_to(person)

    runs = list(lineage(step.run))
    for run in runs:
        if closed := first_closed(author := author_of(run)):
            raise Forbidden(
                f"For {step.caller.username}, this step would reach {closed}. "
                f"{author.username}, who saved {run.workflow}, may not. "
                "An admin can vouch for the workflow by saving it.",
                code="beyond_author",
            )
    for run in runs:
        if not run.is_private and any(map(first_closed, editors_of(run))):
            WorkflowRun.objects.filter(id=run.id).update(is_private=True)
