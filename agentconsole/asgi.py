"""The web process. Streams stand ahead of Django, which serves everything else."""

import os
from typing import Any

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agentconsole.settings")
django_application = get_asgi_application()

from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402
from django.conf import settings  # noqa: E402
from django.urls import path, re_path  # noqa: E402

from agents.chat.ag_ui.routes import ag_ui_door, is_ag_ui  # noqa: E402
from agents.chat.browser.consumer import ChatConsumer  # noqa: E402
from agents.chat.mcp.door import is_mcp, mcp_door  # noqa: E402
from agents.chat.openai.door import openai_door  # noqa: E402
from core.asgi import Receive, Scope, Send  # noqa: E402
from core.cross_origin import open_to  # noqa: E402
from core.public_address import served_at  # noqa: E402
from core.tracing.propagation import continuing_traces  # noqa: E402
from core.vault.keys import require_master_key  # noqa: E402

require_master_key()


async def http(scope: Scope, receive: Receive, send: Send) -> None:
    if is_ag_ui(scope):
        return await ag_ui_door(scope, receive, send)
    if is_mcp(scope):
        return await mcp_door(scope, receive, send)
    door: Any = openai_door if scope["path"].startswith("/v1/") else django_application
    await door(scope, receive, send)


async def no_such_socket(scope: Scope, receive: Receive, send: Send) -> None:
    await receive()
    await send({"type": "websocket.close"})


sockets: list[Any] = [
    path("chat/socket", ChatConsumer.as_asgi()),  # type: ignore[arg-type]
    re_path("", no_such_socket),  # type: ignore[arg-type]
]
protocols = ProtocolTypeRouter(
    {"http": open_to(settings.CORS_ORIGINS, http), "websocket": URLRouter(sockets)}
)
application = continuing_traces(served_at(settings.PUBLIC_ADDRESS, protocols))
