import asyncio

import pytest
from aiohttp import web

from core import outbound


class Site:
    """A loopback server that counts its connections and keeps the requests that reach it."""

    def __init__(self, answer):
        self.answer, self.requests, self.connections = answer, [], 0
        self.web = web.Server(self._handle, handler_cancellation=True)

    async def listen(self, **options):
        loop = asyncio.get_running_loop()
        self.listener = await loop.create_server(self._accept, "127.0.0.1", 0, **options)
        self.port = self.listener.sockets[0].getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def _accept(self):
        self.connections += 1
        return self.web()

    async def _handle(self, request):
        await request.read()
        self.requests.append(request)
        return await self.answer(request)


async def hello(request):
    return web.Response(text="hello")


@pytest.fixture
async def serve():
    sites = []

    async def start(answer=hello, **options):
        sites.append(site := Site(answer))
        await site.listen(**options)
        return site

    yield start
    await outbound.close()
    for site in sites:
        site.listener.close()
        await site.web.shutdown(0.01)
