"""Changes to tool servers."""

import json
from collections.abc import Iterable, Mapping

from core.accounts.caller import Caller
from core.accounts.models import Organization
from core.errors import Invalid
from core.vault.sealing import clean_credential, seal, unseal
from core.writes import archive_unused, configuring, save_valid
from providers.tools.commands import listed_command, require_open
from providers.tools.discovery import pin_first_listing
from providers.tools.models import Discovery, Listing, Review, Server


def save_server(
    caller: Caller, server: Server, *, organizations: Iterable[Organization] | None = None
) -> None:
    caller.require_admin("change servers")
    with configuring(caller):
        stored = Server.objects.filter(id=server.id).first()
        if server.is_command and server.command and server.command != (stored and stored.command):
            server.command = str(listed_command(server.command))
        server.approve = sorted(set(server.approve))
        save_valid(server)
        server.refresh_from_db(fields=["token", "environment"])  # a move has cleared them
        if stored and _place_of(stored) != _place_of(server):
            Listing.objects.filter(server=server).delete()
        if server.discovery == Discovery.LIVE:
            Review.objects.filter(server=server).delete()
        elif stored and stored.discovery == Discovery.LIVE:
            pin_first_listing(caller, server)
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


def set_tool_rules(
    caller: Caller, server: Server, name: str, *, approve: bool, read_only: bool | None
) -> None:
    """Leaves the other tools' rules alone. With no `read_only`, the server's own word holds."""
    with configuring(caller):
        server.refresh_from_db()
        server.approve = [each for each in server.approve if each != name] + [name] * approve
        server.read_only.pop(name, None)
        if read_only is not None:
            server.read_only[name] = read_only
        save_server(caller, server)


def set_environment(caller: Caller, server: Server, variables: Mapping[str, str]) -> None:
    """Seals them for the command that `server` has, in place of all that it had."""
    caller.require_admin("change a server's variables")
    if variables and not server.is_command:
        raise Invalid("Only a stdio server has variables.", field="env")
    if variables:
        require_open(listed_command(server.command), variables)
    with configuring(caller):
        purpose = server.environment_ref.purpose
        server.environment = seal(json.dumps(variables), purpose) if variables else None
        server.save(update_fields=["environment"])


def environment_of(server: Server) -> dict[str, str]:
    return json.loads(unseal(server.environment_ref) or "{}")


def _place_of(server: Server) -> tuple[str, ...]:
    return server.kind, server.url, server.command
