"""Counts turns against rate limits. A limit's minute begins with its first turn."""

import math
from datetime import timedelta

from django.db import transaction
from django.db.models.functions import Now

from agents.spending.models import RateLimit
from agents.spending.models.rate_limit import WINDOW
from agents.spending.payers import Payer
from core.errors import RateLimited

MINUTE = timedelta(minutes=1)


@transaction.atomic
def count_turn(payer: Payer) -> None:
    """Raises RateLimited, and then counts against none of the limits."""
    limits = list(RateLimit.objects.over(payer).locked().annotate(now=Now()))
    waits = {}
    for limit in limits:
        if limit.window_began_at is None or limit.window_began_at + MINUTE <= limit.now:
            limit.window_began_at, limit.window_requests = limit.now, 0
        limit.window_requests += 1
        if limit.window_requests > limit.requests_per_minute:
            waits[limit] = min(limit.window_began_at + MINUTE - limit.now, MINUTE)
    if waits:
        longest = max(waits, key=waits.__getitem__)
        seconds = math.ceil(waits[longest].total_seconds())
        message = (
            f"The limit of {longest.subject} is {longest.requests_per_minute} requests a minute."
        )
        raise RateLimited(f"{message} Try again in {seconds} s.", seconds)
    for limit in limits:
        limit.save(update_fields=WINDOW)
