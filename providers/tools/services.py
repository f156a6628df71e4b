"""Changes to tool servers, and asking one what it offers."""

from collections.abc import Iterable

from asgiref.sync import async_to_sync

from core.accounts.caller import Caller
from core.accounts.models import Organization
from core.vault.sealing import clean_credential, seal
from core.writes import archive_unused, configuring, save_valid
from providers.tools.binding import bind
from providers.tools.models import Server
from providers.tools.tool import Tool
from providers.tools.toolbox import list_server_tools


def save_server(
    caller: Caller, server: Server, *, organizations: Iterable[Organization] | None = None
) -> None:
    caller.require_admin("change servers")
    with configuring(caller):
        save_valid(server)
        server.refresh_from_db(fields=["token"])  # a new address has cleared it
        if organizations is not None:
            server.organizations.set(organizations)


def delete_server(caller: Caller, server: Server) -> None:
    caller.require_admin("delete servers")
    with configuring(caller):
        archive_unused(server)
        server.organizations.clear()


def set_server_token(caller: Caller, server: Server, token: str | None) -> None:
    """Seals the token for the address that `server` has. None removes the token."""
    caller.require_admin("change a server's token")
    with configuring(caller):
        if token is None:
            server.token = None
        else:
            server.token = seal(clean_credential(token, "token"), server.token_ref.purpose)
        server.save(update_fields=["token"])


def offered_tools(caller: Caller, server: Server) -> list[Tool]:
    """Asks the server now. Never call this inside a transaction."""
    caller.require_staff("list a server's tools")
    binding = bind(caller, [server.id])[server.id]
    return async_to_sync(list_server_tools)(binding)
