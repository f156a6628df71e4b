"""Whose account a run's model calls go on."""

from dataclasses import replace
from uuid import UUID

from agents.runs.serving import ServedAgent
from agents.spending.accounts import LedgerAccount
from agents.spending.payers import Payer
from core.accounts.caller import Caller
from providers.accounting import Account, Purpose
from providers.tools.tool import Mode


def account_for(
    caller: Caller,
    agent: ServedAgent,
    mode: Mode,
    run_id: UUID | None,
    above: Account | None = None,
) -> LedgerAccount:
    """A sub-agent's calls count against the agents above it as well."""
    parent = above if isinstance(above, LedgerAccount) else None
    payer = replace(
        Payer.of(caller, Purpose.RUN if mode is Mode.LIVE else Purpose(mode)),
        agent_id=agent.id,
        agent_name=agent.name,
        agent_ids=(*(parent.payer.agent_ids if parent else ()), agent.id),
        run_id=run_id,
    )
    is_budgeted = agent.is_budgeted or bool(parent and parent.may_be_budgeted)
    return LedgerAccount(payer, may_be_budgeted=is_budgeted)
