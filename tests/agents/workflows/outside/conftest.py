import asyncio
from contextlib import ExitStack
from dataclasses import dataclass, field

import pytest
from starlette.requests import Request
from starlette.responses import JSONResponse

from tests.support.mcp_server import serve


@dataclass
class Service:
    """An API on loopback. It answers with what it was sent, once its `answers` are used up."""

    url: str = ""
    answers: list = field(default_factory=list)  # a response, or a number of seconds to stall
    received: list = field(default_factory=list)

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        seen = {
            "method": request.method,
            "target": f"{scope['raw_path'].decode()}?{request.url.query}".rstrip("?"),
            "headers": dict(request.headers),
            "body": (await request.body()).decode(),
        }
        self.received.append(seen)
        answer = self.answers.pop(0) if self.answers else 0
        if not callable(answer):
            await asyncio.sleep(answer)
            answer = JSONResponse(seen)
        await answer(scope, receive, send)


@pytest.fixture
def new_service():
    def start():
        service = Service()
        service.url = servers.enter_context(serve(service)).url.removesuffix("/mcp")
        return service

    with ExitStack() as servers:
        yield start


@pytest.fixture
def service(new_service):
    return new_service()


@pytest.fixture
def run_step(run_jobs):
    """Saves a workflow of one step, and gives that step once its retries are spent."""

    def run(person, given=None, **keys):
        if keys:
            person.api("PUT", "/workflows/one", {"steps": [{"id": "a", **keys}]})
        started = person.api("POST", "/workflows/one/runs", {"input": given})
        while run_jobs(delayed=True):
            pass
        return person.api("GET", f"/workflow-runs/{started['id']}")["steps"]["a"]

    return run
