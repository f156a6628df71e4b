"""Daphne, with bounds on what a client may send or leave unread, and a gentle stop."""

import resource
import socket

import daphne.server  # noqa: F401  # it installs the reactor, so it comes before all of Twisted
from daphne import http_protocol
from daphne.ws_protocol import WebSocketFactory
from twisted.web import http

from agentconsole.server.bounds import BoundedChannel, BoundedSocket
from agentconsole.server.draining import DrainingServer
from agentconsole.server.requests import BoundedRequest
from core.asgi import Application

MAX_WEBSOCKET_MESSAGE_BYTES = 1024 * 1024
_OPEN_FILES = 10_240  # the most that macOS allows


def serve(application: Application, listener: socket.socket, *, max_body_bytes: int) -> None:
    """Serve until SIGTERM or Ctrl-C. Daphne's access log is off: sign-in links are secrets."""
    _allow_many_connections()
    BoundedRequest.max_body_bytes = max_body_bytes
    # Daphne has no options for these.
    http_protocol.WebRequest, WebSocketFactory.protocol = BoundedRequest, BoundedSocket
    http.HTTPChannel = BoundedChannel  # type: ignore[misc]
    # Connections inherit this. Without it a small event waits for the last one's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.setblocking(False)
    DrainingServer(
        application,
        endpoints=[f"fd:fileno={listener.detach()}"],
        websocket_max_message_size=MAX_WEBSOCKET_MESSAGE_BYTES,
        websocket_max_frame_size=MAX_WEBSOCKET_MESSAGE_BYTES,
    ).run()


def _allow_many_connections() -> None:
    """A stream holds two sockets, and a shell's usual limit is 1,024 open files or fewer."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))
