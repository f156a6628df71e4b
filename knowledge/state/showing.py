"""Reads a namespace's views into its block."""

import asyncio

from django.utils import timezone

from knowledge.state.block import Block, Budget, render
from knowledge.state.models import InstallationBudget, Namespace
from knowledge.state.results import NOBODY, Identity, SqlError
from knowledge.state.statements import read_views

BLOCK_SECONDS = 12


def installation_budget() -> Budget:
    return Budget().under(InstallationBudget.objects.first())


async def read_block(namespace: Namespace, budget: Budget, identity: Identity = NOBODY) -> Block:
    if budget.is_off:
        return Block("")
    try:
        async with asyncio.timeout(BLOCK_SECONDS):
            views = await read_views(namespace, identity, views=budget.views, rows=budget.rows)
    except TimeoutError:
        raise SqlError("57014", f"The views took over {BLOCK_SECONDS} seconds together.") from None
    return render(namespace.name, views, budget.chars, timezone.now())
