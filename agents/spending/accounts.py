"""The account that the gateway is given: it enters each call in the ledger, within the budgets."""

import asyncio
import logging
import time
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from typing import Any, Self, TypeVar
from uuid import UUID

from django.db import DatabaseError

from agents.spending import reserving, settling
from agents.spending.measuring import count_call
from agents.spending.models import Charge, Reservation
from agents.spending.payers import Payer
from agents.spending.settling import Settlement
from core.accounts.caller import Caller
from core.database import database_visit
from providers.accounting import Account, Call, Outcome, Purpose
from providers.calls import Usage
from providers.pricing import cost_at_most

T = TypeVar("T")

logger = logging.getLogger(__name__)

RENEW_SECONDS = reserving.LEASE.total_seconds() / 4


class LedgerAccount(Account):
    def __init__(self, payer: Payer, *, may_be_budgeted: bool) -> None:
        self.payer, self.may_be_budgeted = payer, may_be_budgeted
        # While a run carries them, charges wait for the statement of its next save.
        self.is_carried = False
        self.unsaved: dict[UUID, Settlement] = {}
        self._sent_at: dict[UUID, float] = {}
        self._renewals: dict[UUID, asyncio.Task[None]] = {}

    @classmethod
    def of(cls, caller: Caller | None, purpose: Purpose) -> Self:
        return cls(Payer.of(caller, purpose), may_be_budgeted=caller is not None)

    async def admit(self, call: Call) -> None:
        if self.may_be_budgeted:
            await self.flush()  # or an earlier call's reservation would count against this one
            await self._reserve(call)
        self._sent_at[call.id] = time.monotonic()

    async def settle(self, call: Call, usage: Usage, outcome: Outcome) -> None:
        duration_ms = round(1000 * (time.monotonic() - self._sent_at.pop(call.id)))
        charge = Charge(
            **self._columns(call), **asdict(usage), outcome=outcome.value, duration_ms=duration_ms
        )
        count_call(charge, duration_ms / 1000)
        if renewal := self._renewals.pop(call.id, None):
            renewal.cancel()
        self.unsaved[call.id] = Settlement(self.payer, charge, was_reserved=bool(renewal))
        # A run saves as soon as it has a reply. After any other call, the money would stay held.
        is_save_due = call.kind == "chat" and outcome is Outcome.SUCCEEDED
        if not self.is_carried or (renewal and not is_save_due):
            await self.flush()

    @contextmanager
    def saved_within(self) -> Iterator[None]:
        """Around a save that stores `unsaved`."""
        ids = list(self.unsaved)
        yield
        for id in ids:
            self.unsaved.pop(id, None)

    async def flush(self) -> None:
        """An answer that has been paid for is not thrown away for want of its record."""
        for id, settlement in list(self.unsaved.items()):
            try:
                await _seen_through(database_visit(settling.settle)(settlement))
            except DatabaseError:
                logger.exception("A model call could not be entered in the ledger")
                return
            self.unsaved.pop(id, None)

    async def _reserve(self, call: Call) -> None:
        at_most = cost_at_most(call.endpoint, call.most_input_tokens(), call.max_tokens)
        if at_most == 0:
            return
        sent = {"input_tokens": call.estimate.input_tokens, "cost_usd": call.estimate.cost_usd}
        reservation = Reservation(**self._columns(call), **sent)
        try:
            reserve = database_visit(reserving.reserve)
            is_reserved = await _seen_through(reserve(self.payer, reservation, at_most))
        except asyncio.CancelledError:
            await _seen_through(database_visit(reserving.release)(call.id))
            raise
        if is_reserved:
            self._renewals[call.id] = asyncio.create_task(_keep_renewing(call.id))

    def _columns(self, call: Call) -> dict[str, Any]:
        return {field.name: getattr(self.payer, field.name) for field in fields(Payer)} | {
            "id": call.id,
            "purpose": self.payer.purpose.value,
            "kind": call.kind,
            "provider": call.endpoint.connection.provider,
            "model": call.endpoint.api_name,
        }


async def _keep_renewing(call_id: UUID) -> None:
    while True:
        await asyncio.sleep(RENEW_SECONDS)
        try:
            await database_visit(reserving.renew)(call_id)
        except DatabaseError as error:
            logger.warning("The reservation of call %s was not renewed: %s", call_id, error)


async def _seen_through(work: Coroutine[Any, Any, T]) -> T:
    """A cancellation waits until the work is done."""
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.wait([task])
        raise
