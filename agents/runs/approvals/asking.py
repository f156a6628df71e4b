"""Asks for approvals. They are stored only once the whole tree has come to rest, with that fact,
so that nobody can decide one while its run is still going.
"""

import json
from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from agents.runs.events import ApprovalRequested
from agents.runs.models import Approval
from agents.runs.opening import Turn
from agents.runs.steps import ToolStep
from core.accounts.models import Organization
from providers.tools.invoke import parse_arguments


def approval_for(turn: Turn, call: ToolStep) -> Approval:
    """Not yet stored, and not yet placed under a root."""
    bound = next((each for each in turn.agent.spec.tools if each.server == call.server), None)
    approvers_id = bound.approvers_id if bound else None
    return Approval(
        calling_run_id=turn.run_id,
        step=call.number,
        agent_name=turn.agent.name,
        server=call.server,
        tool=call.tool,
        arguments_json=json.dumps(parse_arguments(call.call.arguments), ensure_ascii=False),
        approver_id=None if approvers_id else turn.caller.user_id,
        approvers_id=approvers_id,
    )


def store_approvals(
    approvals: Sequence[Approval], seconds: float | None = None
) -> list[ApprovalRequested]:
    expires_at = timezone.now() + timedelta(seconds=seconds or settings.APPROVAL_SECONDS)
    named = Organization.objects.in_bulk({each.approvers_id for each in approvals} - {None})
    for approval in approvals:
        # If its organization has been deleted meanwhile, it is left to the admins.
        approval.approvers, approval.expires_at = named.get(approval.approvers_id), expires_at
    return [requested(approval) for approval in Approval.objects.bulk_create(approvals)]


def requested(approval: Approval) -> ApprovalRequested:
    return ApprovalRequested(
        approval.id,
        approval.root_step,
        approval.agent_name,
        approval.server,
        approval.tool,
        approval.arguments,
        approval.expires_at,
        approval.approvers.name if approval.approvers else None,
    )
