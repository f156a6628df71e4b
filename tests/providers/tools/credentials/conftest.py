import html
import re
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support.authority import serve_authority, serve_desk
from tests.support.scripted import ECHO, call, script

WHOAMI = script(call("whoami"), ECHO)


@pytest.fixture
def authority():
    with serve_authority() as authority:
        yield authority


@pytest.fixture
def desk(authority):
    with serve_desk(authority) as desk:
        yield desk


class Office:
    """One server, named desk, and a public agent that has its tools."""

    def __init__(self, world, door, authority):
        self.world, self.admin, self.door, self.authority = world, world.admin, door, authority

    def open(self, url, auth, **fields):
        self.world.server(url, "desk", **fields)
        self.admin.api("PUT", "/servers/desk/auth", auth)
        self.agent = self.world.agent(tools=[{"server": "desk"}], visibility="public")

    def open_personal(self, url, **fields):
        oauth = {"grant": "authorization_code", "authorization_server": self.authority.url}
        self.open(url, {"oauth": oauth}, **fields)

    def notes(self, person):
        return {n["code"]: n["message"] for n in self.door.run(person, self.agent, "hi")["notes"]}

    def whoami(self, person):
        run = self.door.run(person, self.agent, WHOAMI)
        assert run["notes"] == []
        return run["text"]

    def leave(self, person):
        """The query with which the person arrives at the authorization server."""
        page = person.browser.post("/connections/desk/connect/")
        assert page.status_code == 200, page.text
        url = html.unescape(re.search(r'href="([^"]+)">Continue', page.text)[1])
        assert url.startswith(f"{self.authority.url}/authorize?")
        return dict(parse_qsl(urlsplit(url).query))

    def connect(self, person, account):
        assert "not_connected" in self.notes(person)
        page = person.browser.get(self.authority.approve(self.leave(person), account))
        assert page.status_code == 200, page.text


@pytest.fixture
def office(world, door, authority):
    return Office(world, door, authority)
