"""Whose budgets the embedding of a document counts against: its uploader's, however late."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from django.db.models import QuerySet

from core.accounts.models import User
from knowledge.models import Chunk
from providers.accounting import Purpose
from providers.budget import RunBudget, lone_call_budget

UNAFFORDABLE_PAUSE = timedelta(hours=1)  # before work that a budget refused is tried again


def by_payer(chunks: QuerySet[Chunk]) -> Iterator[tuple[RunBudget, list[int]]]:
    """The ids of each payer's chunks. Those of someone who was deleted are the installation's."""
    payers = chunks.order_by().values_list("version__uploader", "version__token_id").distinct()
    for user_id, token_id in payers:
        user = User.objects.filter(id=user_id).first() if user_id else None
        caller = replace(user.caller, token_id=token_id) if user else None
        theirs = chunks.filter(version__uploader=user_id, version__token_id=token_id)
        yield lone_call_budget(caller, Purpose.INDEXING), list(theirs.values_list("id", flat=True))
