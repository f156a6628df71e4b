"""Citations and attachments, as the chat page is told them."""

import pytest

from core.database import database_visit
from tests.agents.chat.test_browser import socket_of
from tests.support.attachments import Thread, picture
from tests.support.scripted import call, script

LEAVE = "Staff get twenty-eight days of annual leave."


@pytest.fixture
def leave(library):
    return library.add("leave.txt", LEAVE, "/hr")


@pytest.fixture(params=["auto", "tool"])
def desk(request, world, mcp_server):
    tools = [{"server": world.server(mcp_server.url, name="tides", emits_citations=True)}]
    searches = [call("search", query="annual leave")] * (request.param == "tool")
    prompt = script(*searches, call("lookup"), {"text": "See these."})
    retrieval = {"mode": request.param}
    return world.agent(
        prompt, visibility="public", scopes=["/hr"], retrieval=retrieval, tools=tools
    )


def cited_in(frames):
    (frame,) = [frame for frame in frames if frame["type"] == "citations"]
    return [(each["source"], each["document"], each["url"]) for each in frame["cited"]]


async def test_citations_are_told_live_and_stored_to_who_may_read_them(admin, member, desk, leave):
    named = ("Tide tables", None, "https://example.org/tides")
    async with socket_of(member) as socket:
        started = await socket.ask("send", agent=desk, text="How much annual leave?")
        live = await socket.until("ended")

        async def stored():
            opened = await socket.ask("open", conversation=started["conversation"])
            return opened["entries"][-1]["frames"]

        assert (
            cited_in(live) == cited_in(await stored()) == [("leave.txt", leave["id"], None), named]
        )
        assert "twenty-eight" not in str(live)
        await database_visit(admin.api)("PUT", "/folders", {"path": "/hr", "readers": []})
        assert cited_in(await stored()) == [named]


def test_a_member_opens_only_a_cited_original_that_they_may_read_now(
    world, door, admin, member, outsider, library, leave
):
    other = library.add("pay.txt", "Salaries are secret.", "/pay")
    theirs = door.run(admin, world.agent(scopes=[other["scope"]]), "salaries")
    run = door.run(member, world.agent(visibility="public", scopes=["/hr"]), "annual leave")

    def original_of(cited):
        chunk = cited["citations"][0]["passages"][0]["chunk"]
        return f"/runs/{run['id']}/passages/{chunk}/file"

    assert b"".join(member.send("GET", original_of(run)).streaming_content) == LEAVE.encode()
    member.refused(404, "GET", original_of(theirs))
    outsider.refused(404, "GET", original_of(run))
    admin.api("PUT", "/folders", {"path": "/hr", "readers": ["elsewhere"]})
    member.refused(404, "GET", original_of(run))
    admin.api("PUT", "/folders", {"path": "/hr", "readers": None})
    admin.api("DELETE", f"/documents/{leave['id']}")
    member.refused(404, "GET", original_of(run))
    (passage,) = member.api("GET", f"/runs/{run['id']}")["citations"][0]["passages"]
    assert passage["is_current"] is False


@pytest.fixture
def pictured(world, member):
    thread = Thread(member)
    return thread, thread.attach("teal.png", picture()), world.agent(visibility="public")


async def test_an_image_stays_with_its_message_through_a_retry(member, pictured, scripted):
    thread, image, agent = pictured
    async with socket_of(member) as socket:
        await socket.ask("send", agent=agent, conversation=thread.id, text="")
        await socket.until("ended")
        await socket.ask("retry", conversation=thread.id)
        await socket.until("ended")
        refused = await socket.ask("send", conversation=thread.id, text="")
        question, _ = (await socket.ask("open", conversation=thread.id))["entries"]
    assert question["attachments"] == [{"id": image["id"], "name": "teal.png", "kind": "image"}]
    assert ["data:image/png" in str(each["body"]) for each in scripted.requests()] == [True, True]
    assert "empty" in refused["error"]["message"]
