"""Reaches any web process that is up. It passes nginx by, whose buffers would read for it."""

import random
import socket
from dataclasses import dataclass, field
from typing import Any

import aiohttp


class Refused(Exception):
    """The product said no, or said that the work had failed."""


TROUBLES = (Refused, aiohttp.ClientError, OSError)


@dataclass
class Client:
    session: aiohttp.ClientSession
    webs: list[str]
    token: str
    chance: random.Random
    cookie: str = ""
    # Conversations whose last turn went well. The others are left as a fault left them.
    going_well: list[str] = field(default_factory=list)
    unread: list[socket.socket] = field(default_factory=list)

    def web(self) -> str:
        return self.chance.choice(self.webs)

    async def sign_in(self) -> None:
        link = (await self.api("POST", "/users/admin/sign-in-link"))["url"]
        url = f"{self.web()}/{link.split('/', 3)[3]}"
        async with self.session.get(url, allow_redirects=False) as response:
            self.cookie = "; ".join(f"{c.key}={c.value}" for c in response.cookies.values())

    async def request(self, method: str, path: str, **options: Any) -> aiohttp.ClientResponse:
        headers = {"Authorization": f"Bearer {self.token}", **options.pop("headers", {})}
        response = await self.session.request(method, self.web() + path, headers=headers, **options)
        if not response.ok:
            raise Refused(f"{response.status} {(await response.text())[:200]}")
        return response

    async def api(self, method: str, path: str, body: Any = None, **options: Any) -> Any:
        async with await self.request(method, f"/api/v1{path}", json=body, **options) as response:
            return await response.json()

    async def open_socket(self) -> aiohttp.ClientWebSocketResponse[Any]:
        web = self.web()
        headers = {"Origin": web, "Cookie": self.cookie}
        return await self.session.ws_connect(f"{web}/chat/socket", headers=headers)

    def hang_up(self) -> None:
        while self.unread:
            self.unread.pop().close()
