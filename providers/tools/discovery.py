"""Asking a server what it offers, reviewing that, and trying a tool.

Never ask a server inside a transaction.
"""

import time
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace

from asgiref.sync import async_to_sync

from core.accounts.caller import Caller
from core.accounts.models import AuditEntry
from core.errors import AppError, Conflict, Invalid
from core.writes import configuring
from providers.budget import lone_call_budget
from providers.tools import listing
from providers.tools.binding import ServerBinding, bind
from providers.tools.invoke import invoke
from providers.tools.listing import ListedTool
from providers.tools.models import Discovery, Listing, Review, Server
from providers.tools.mounts import ServerUnavailable
from providers.tools.tool import CallContext, Output
from providers.tools.toolbox import list_server_tools, open_toolbox


@dataclass(frozen=True, slots=True)
class ShownTool(ListedTool):
    """As runs treat it: `read_only` has an admin's override in it."""

    needs_approval: bool
    needs_review: bool


@dataclass(frozen=True, slots=True)
class Trial:
    output: Output
    seconds: float


def offered_tools(caller: Caller, server: Server) -> list[ShownTool]:
    """Asks the server now. An admin's first sync of a pinned one counts as its review."""
    caller.require_staff("list a server's tools")
    try:
        tools = async_to_sync(list_server_tools)(bind(caller, [server.id])[server.id])
    except ServerUnavailable as error:
        if error.code == ServerUnavailable.code:
            listing.record_problem(server.id, error.cause)
        raise
    listing.record_tools(server.id, [listing.as_listed(tool) for tool in tools])
    pin_first_listing(caller, server)
    return shown_tools(server, listing.listing_of(server))


def shown_tools(server: Server, last: Listing | None) -> list[ShownTool]:
    waiting = {change.name for change in listing.changes_in(last, server)}
    return [
        ShownTool(
            tool.name,
            tool.description,
            tool.input_schema,
            server.read_only.get(tool.name, tool.read_only),
            tool.digest,
            needs_approval=tool.name in server.approve,
            needs_review=tool.name in waiting,
        )
        for tool in listing.tools_in(last)
    ]


def pin_first_listing(caller: Caller, server: Server) -> None:
    if server.discovery != Discovery.PINNED or not caller.is_admin:
        return
    with configuring(caller):
        last = listing.listing_of(server)
        if last and last.listed_at and not Review.objects.filter(server=server).exists():
            _pin(server, listing.tools_in(last))


def accept_changes(
    caller: Caller, server: Server, digest: str, names: Collection[str] | None = None
) -> None:
    """`digest` is that of the listing that the caller has read. No `names` means every change."""
    caller.require_admin("review a server's tools")
    if server.discovery != Discovery.PINNED:
        raise Conflict(f"The server “{server}” is not pinned.", code="not_pinned")
    with configuring(caller):
        last = listing.listing_of(server)
        if not (last and last.listed_at and last.digest == digest):
            message = "The server's tools are no longer those that you read. Review them again."
            raise Conflict(message, code="listing_changed")
        changes = {change.name: change for change in listing.changes_in(last, server)}
        pinned = {t.name: t for t in listing.tools_in(Review.objects.filter(server=server).first())}
        for name in changes if names is None else names:
            if name not in changes:
                raise Invalid(f"No change to “{name}” waits for review.", field="tools")
            if after := changes[name].after:
                pinned[name] = after
            else:
                pinned.pop(name, None)
        _pin(server, list(pinned.values()))


def try_tool(caller: Caller, server: Server, name: str, arguments: str) -> Trial:
    """A real call. An admin who makes it needs nobody's review or approval."""
    caller.require_admin("try a tool")
    binding = bind(caller, [server.id])[server.id]
    AuditEntry.objects.create(
        actor=caller.username,
        action=AuditEntry.Action.CREATE,
        kind="tool trial",
        subject_id=str(server.id),
        subject=f"{server}.{name}",
    )
    binding = replace(binding, enabled=True, allowed=(name,), reviewed=None, approve=())
    return async_to_sync(_try)(
        binding, arguments, CallContext(caller, (), lone_call_budget(caller))
    )


async def _try(binding: ServerBinding, arguments: str, context: CallContext) -> Trial:
    async with open_toolbox([binding]) as box:
        if not box.tools:
            note = box.notes[0]
            if note.code == "tool_missing":
                raise Invalid(note.message, field="tool")
            raise _Unreachable(note.message, code=note.code)
        started = time.monotonic()
        outcome = await invoke(next(iter(box.tools.values())), arguments, context)
        output = outcome if isinstance(outcome, Output) else Output(outcome.reason, is_error=True)
        return Trial(output, round(time.monotonic() - started, 3))


class _Unreachable(AppError):
    status = ServerUnavailable.status


def _pin(server: Server, tools: list[ListedTool]) -> None:
    values = {"tools": list(map(asdict, tools)), "digests": {t.name: t.digest for t in tools}}
    Review.objects.update_or_create(server=server, defaults=values)
