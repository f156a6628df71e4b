"""Which of a server's tools a run gets, and a note on each that it does not."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from django.db import Error

from core.database import database_visit
from providers.calls import Note
from providers.tools import listing
from providers.tools.binding import ServerBinding
from providers.tools.mounts import DISABLED, Mount, ServerUnavailable
from providers.tools.tool import Tool

logger = logging.getLogger(__name__)

NAMES_SHOWN = 5
FEW_TOOLS = 20


async def offer_of(binding: ServerBinding, mount: Mount | None) -> tuple[list[Tool], list[Note]]:
    try:
        if mount is None:
            raise ServerUnavailable(binding.name, DISABLED)
        offered = await mount.tools()
    except ServerUnavailable as error:
        # Under any other code it is one caller's trouble, and says nothing of the server's health.
        if mount and binding.id and error.code == ServerUnavailable.code:
            await _keep(listing.record_problem, binding.id, error.cause)
        return [], [Note(error.code, error.message)]
    listed = await _digested(offered)
    if binding.id and listing.digest_of(listed) != binding.last_listed:
        await _keep(listing.record_tools, binding.id, listed)
    tools, waiting = [], []
    for tool, seen in zip(offered, listed, strict=True):
        if binding.allowed is not None and tool.name not in binding.allowed:
            continue
        if binding.reviewed is None or seen.was_accepted_as(binding.reviewed.get(tool.name)):
            read_only = binding.read_only.get(tool.name, tool.read_only)
            tools.append(replace(tool, read_only=read_only, seconds=binding.timeout_seconds))
        else:
            waiting.append(tool.name)
    notes = [*_missing(binding, offered), *_unreviewed(binding, waiting)]
    return tools, notes + _idle_guards(binding, offered)


def within_limit(tools: list[Tool], limit: int | None) -> tuple[list[Tool], list[Note]]:
    """Built-in tools stay. Servers share the rest of the room, so a large one crowds none out."""
    if limit is None or len(tools) <= limit:
        return tools, []
    counted: Counter[str] = Counter()
    turns = []
    for tool in tools:
        counted[tool.server] += 1
        turns.append(counted[tool.server] if tool.server else 0)
    by_turn = sorted(range(len(tools)), key=turns.__getitem__)
    left_out = _some([tools[at].name for at in sorted(by_turn[limit:])])
    message = f"The agent has {len(tools):,} tools and its model takes {limit:,}."
    note = Note("too_many_tools", f"{message} Left out: {left_out}.")
    return [tools[at] for at in sorted(by_turn[:limit])], [note]


async def _digested(tools: list[Tool]) -> list[listing.ListedTool]:
    """A large service's schemas run to megabytes, which would hold up the event loop."""
    listed = map(listing.as_listed, tools)
    return list(listed) if len(tools) <= FEW_TOOLS else await asyncio.to_thread(list, listed)


async def _keep(record: Callable[..., None], *values: Any) -> None:
    try:
        await database_visit(record)(*values)
    except Error:  # the run has its tools all the same
        logger.exception("A server's listing could not be stored")


def _missing(binding: ServerBinding, offered: list[Tool]) -> list[Note]:
    names = {tool.name for tool in offered}
    return [
        Note(
            "tool_missing",
            f"The server “{binding.name}” does not offer the tool “{name}”."
            " An editor can choose again under Tools, on the agent's page.",
        )
        for name in binding.allowed or ()
        if name not in names
    ]


def _idle_guards(binding: ServerBinding, offered: list[Tool]) -> list[Note]:
    """A name that is misspelt, or that the server has changed, leaves its tool unguarded."""
    idle = sorted(set(binding.approve) - {tool.name for tool in offered})
    message = f"`approve` guards nothing where the server “{binding.name}” has no such tool"
    return [Note("guard_unmatched", f"{message}: {_some(idle)}.")] if idle else []


def _unreviewed(binding: ServerBinding, names: Sequence[str]) -> list[Note]:
    message = f"New or changed tools of the server “{binding.name}” wait for an admin's review"
    return [Note("tool_unreviewed", f"{message}: {_some(names)}.")] if names else []


def _some(names: Sequence[str]) -> str:
    shown = ", ".join(f"“{name[:128]}”" for name in names[:NAMES_SHOWN])
    return f"{shown} and {len(names) - NAMES_SHOWN:,} more" if names[NAMES_SHOWN:] else shown
