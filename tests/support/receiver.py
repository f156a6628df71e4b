"""A receiver of webhooks on loopback."""

from dataclasses import dataclass, field

import pytest
from starlette.requests import Request
from starlette.responses import Response

from tests.support.mcp_server import serve

SECRET = "whsec_" + "c2lnbmluZy1rZXkt" * 3


@dataclass
class Receiver:
    url: str = ""
    statuses: list = field(default_factory=list)  # for its next answers; after them, 204
    received: list = field(default_factory=list)  # (headers, body)

    @property
    def webhook(self):
        return {"url": self.url, "secret": SECRET}

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        self.received.append((dict(request.headers), await request.body()))
        status = self.statuses.pop(0) if self.statuses else 204
        await Response(status_code=status, headers={"Location": "/moved"})(scope, receive, send)


@pytest.fixture
def receiver():
    receiver = Receiver()
    with serve(receiver) as served:
        receiver.url = served.url.replace("/mcp", "/hook")
        yield receiver
