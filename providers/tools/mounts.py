"""A mount turns a server of one kind into tools, for as long as a run needs them."""

from collections.abc import Awaitable
from functools import partial
from typing import Protocol

from django.utils.module_loading import import_string

from core.errors import AppError
from providers.tools.binding import ServerBinding
from providers.tools.tool import Tool

# By kind. Each class is made from a binding, inside the event loop, and is imported on first use.
MOUNTS = {
    "mcp": "providers.tools.mcp.mount.McpMount",
    "openapi": "providers.tools.openapi.mount.OpenApiMount",
}

# The causes that no waiting mends.
DISABLED = "It is disabled. An admin can enable it."
TOKEN_REFUSED = "It refused the token. An admin can save a valid one."
TOKEN_WANTED = "It wants a token, and none is saved. An admin can save one."
DOCUMENT_REFUSED = "It refused to send its document. Check the server's credentials."
LASTING_CAUSES = (DISABLED, TOKEN_REFUSED, TOKEN_WANTED, DOCUMENT_REFUSED)


class ServerUnavailable(AppError):
    """Members read this, so the cause holds no address, no token and no words of the server's."""

    status = 502
    code = "server_unavailable"

    def __init__(self, server: str, cause: str) -> None:
        super().__init__(f"The server “{server}” is unavailable. {cause}")
        self.cause = cause


class Mount(Protocol):
    async def tools(self) -> list[Tool]:
        """All that the server offers, in a steady order; or raises ServerUnavailable."""

    def close(self) -> Awaitable[None]: ...


def mount(binding: ServerBinding) -> Mount:
    """Whoever makes one must close it."""
    make = partial(import_string(MOUNTS[binding.kind]), binding)
    if oauth := binding.credentials.oauth:
        from providers.tools.credentials.mount import OAuthMount  # which builds on this module

        return OAuthMount(binding.name, oauth, make)
    return make()
