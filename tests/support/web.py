"""The web application on a loopback port, in this process and on the test database."""

import httpx2
import pytest

from bench.product import LOOPBACK
from tests.support.mcp_server import serve


class Door:
    def __init__(self, url):
        self.url = url

    def client(self, person):
        import openai  # slow to load, and few tests need it

        http = openai.DefaultHttpxClient(**LOOPBACK)
        return openai.OpenAI(
            base_url=f"{self.url}/v1", api_key=person.token, max_retries=0, http_client=http
        )

    def post(self, person, body, *, conversation=None, headers=None, stream=False):
        """The response from /v1/chat/completions, whatever its status."""
        headers = {
            "Authorization": f"Bearer {person.token}",
            **({"X-Conversation-Id": conversation} if conversation else {}),
            **(headers or {}),
        }
        url = f"{self.url}/v1/chat/completions"
        request = self.http.build_request("POST", url, json=body, headers=headers)
        return self.http.send(request, stream=stream)

    def chat(self, person, agent, text, conversation=None, stream=False, **parameters):
        messages = [{"role": "user", "content": text}]
        body = {"model": agent, "messages": messages, "stream": stream, **parameters}
        return self.post(person, body, conversation=conversation, stream=stream)

    def run(self, person, *arguments, **parameters):
        """The run of one turn, however it ended."""
        response = self.chat(person, *arguments, **parameters)
        assert "X-Run-Id" in response.headers, response.text
        return person.api("GET", f"/runs/{response.headers['X-Run-Id']}")


@pytest.fixture(scope="session")
def web_server(django_db_setup):
    from agentconsole.asgi import application

    with serve(application) as served:
        yield served.url.removesuffix("/mcp")


@pytest.fixture
def door(web_server, transactional_db):
    door = Door(web_server)
    with httpx2.Client(timeout=60, **LOOPBACK) as door.http:
        yield door


def note_codes(run):
    return [note["code"] for note in run["notes"]]
