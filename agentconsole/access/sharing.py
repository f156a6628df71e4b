"""Why a person may use an agent or start a workflow."""

from collections.abc import Iterator

from agentconsole.access.answers import Reason
from agents.models import Agent
from agents.models.sharing import Visibility
from agents.workflows.models.workflow import Workflow
from core.accounts.caller import Caller
from core.accounts.models import Owned

ADMIN = Reason("admin", "Is an admin.")


def why_edits(person: Caller, row: Owned) -> Iterator[Reason]:
    if person.is_admin:
        yield ADMIN
    if person.is_staff and person.user_id == row.owner_id:
        yield Reason("owner", "Owns it.")
    if person.is_staff and row.organization_id in person.organization_ids:
        yield Reason("editor", f"Edits it, as an author in {row.organization}.")


def why_uses(person: Caller, agent: Agent) -> Iterator[Reason]:
    yield from why_edits(person, agent)
    if agent.visibility == Visibility.PUBLIC:
        yield Reason("public", "It is public.")
    elif agent.visibility == Visibility.ORG and agent.organization_id in person.organization_ids:
        yield Reason("organization", f"Is in {agent.organization}, with which it is shared.")


def may_start(person: Caller, workflow: Workflow) -> bool:
    return workflow.organization_id in person.organization_ids or any(why_edits(person, workflow))
