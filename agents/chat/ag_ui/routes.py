"""Which requests are this door's. The door and the protocol's types load on the first."""

import asyncio
import re
from importlib import import_module
from types import ModuleType

from core.asgi import Receive, Scope, Send
from core.loops import one_per_loop

AGENT = re.compile(r"/ag-ui/([^/]+)")
EVENTS = re.compile(r"/api/v1/conversations/([^/]+)/events")


def is_ag_ui(scope: Scope) -> bool:
    path = scope["path"]
    if path == "/chat":
        return bool(scope["method"] == "POST")  # GET is the page
    return bool(AGENT.fullmatch(path) or EVENTS.fullmatch(path))


async def ag_ui_door(scope: Scope, receive: Receive, send: Send) -> None:
    door = await asyncio.shield(_loading())
    await door.serve(scope, receive, send)


@one_per_loop
def _loading() -> asyncio.Task[ModuleType]:
    """In a thread, so that open streams do not stall meanwhile."""
    return asyncio.create_task(asyncio.to_thread(import_module, "agents.chat.ag_ui.door"))
