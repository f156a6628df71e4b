"""`approval`: goes on once a person has said yes."""

from typing import Any

from pydantic import Field

from agents.runs.models import ApprovalStatus
from agents.workflows.engine.results import MAX_INLINE_BYTES, as_json
from agents.workflows.engine.running import RunningStep
from agents.workflows.expressions.templates import render_text
from agents.workflows.kinds import Keys, Saving, StepKind, Wait, step_kind
from agents.workflows.models.run import Attempt
from agents.workflows.steps import asking
from agents.workflows.steps.naming import check_approvers
from core.errors import TooLarge
from core.text import storable

LONGEST_SECONDS = 366 * 24 * 3600


class ApprovalKeys(Keys):
    approval: str = Field(pattern=r"\S", title="Question")
    approvers: str | None = Field(
        default=None, description="An organization. Left empty, the person whom the run acts as."
    )
    expires_seconds: float | None = Field(
        default=None, gt=0, le=LONGEST_SECONDS, title="Seconds until it expires"
    )
    fail_unless_approved: bool = True


@step_kind
class ApprovalStep(StepKind[ApprovalKeys]):
    name = "approval"
    keys = ApprovalKeys
    input_help = "Details, shown below the question."

    def check(self, keys: ApprovalKeys, saving: Saving) -> None:
        check_approvers(saving.caller, keys.approvers)

    def run(self, keys: ApprovalKeys, step: RunningStep) -> Any:
        approval = asking.asked_for(step)
        if approval is None:
            _ask(keys, step)
        if approval is None or approval.status == ApprovalStatus.PENDING:
            return Wait()
        is_approved = approval.status == ApprovalStatus.APPROVED
        if keys.fail_unless_approved and not is_approved:
            raise asking.refusal_of(approval)
        return {
            "approved": is_approved,
            "status": approval.status,
            "decided_by": approval.decided_by or None,
            "reason": approval.reason,
        }

    def abandon(self, attempt: Attempt) -> None:
        asking.withdraw(attempt)


def _ask(keys: ApprovalKeys, step: RunningStep) -> None:
    question = storable(render_text(keys.approval, step.scope))
    details = {} if step.input is None else step.input
    details_json = as_json(details if isinstance(details, dict) else {"input": details})
    if len((question + details_json).encode()) > MAX_INLINE_BYTES:
        raise TooLarge(f"A question and its input may be at most {MAX_INLINE_BYTES >> 10} KB.")
    asking.ask(
        step, keys.approvers, keys.expires_seconds, question=question, arguments_json=details_json
    )
