"""The table of routes behind a door that stands ahead of Django."""

import re
from collections.abc import Awaitable, Callable, Mapping

from core.accounts.caller import Caller
from core.asgi import Exchange
from core.errors import NotAllowed, NotFound
from core.text import storable

# By method and pattern. A handler takes the exchange, the caller, and the pattern's groups.
Routes = Mapping[tuple[str, str], Callable[..., Awaitable[None]]]


async def follow_route(routes: Routes, exchange: Exchange, caller: Caller) -> None:
    method, path = exchange.request.method, storable(exchange.request.path)
    for (offered, pattern), handler in routes.items():
        if offered == method and (found := re.fullmatch(pattern, path)):
            return await handler(exchange, caller, *found.groups())
    if any(re.fullmatch(pattern, path) for _, pattern in routes):
        raise NotAllowed(f"{path} does not take {method}.")
    raise NotFound(f"There is no route {path}.")
