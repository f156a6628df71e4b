import json
from itertools import islice

import pytest
from django.conf import settings
from redis import Redis

from agents.runs import relay
from core import asgi
from tests.support.ag_ui import AgUi, events_of, gist, of_type, text_of, well_ordered
from tests.support.mcp_server import serve
from tests.support.product import until
from tests.support.scripted import ECHO, call, script
from tests.support.web import Door

WORDS = "".join(f"w{n} " for n in range(40))


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(relay, "BATCH_SECONDS", 0.02)


@pytest.fixture
def elsewhere(door):
    """A second web server, with an event loop and runs of its own."""
    from agentconsole.asgi import application

    with serve(application) as served:
        other = Door(served.url.removesuffix("/mcp"))
        other.http = door.http
        yield AgUi(other)


def lose_events():
    with Redis.from_url(settings.REDIS_URL) as redis:
        redis.flushall()


def run_of(person, response):
    return person.api("GET", f"/runs/{response.headers['X-Run-Id']}")


@pytest.mark.full
def test_a_tree_resumes_after_any_event_with_or_without_redis(
    world, ag_ui, elsewhere, admin, mcp_server
):
    tools = [{"server": world.server(mcp_server.url), "tools": ["add", "divide"]}]
    child = world.agent(script({**call("add", a=1, b=2), "reasoning": "so"}, ECHO), tools=tools)
    calls = [[child, {"question": "Sum?"}], ["divide", {"a": 1, "b": 0}]]
    first = {"reasoning": "let me see", "text": "One moment now.", "calls": calls}
    lead = world.agent(script(first, {"words": 5}), tools=tools, sub_agents=[child])
    body = {"model": lead, "messages": [{"role": "user", "content": "go"}], "stream": True}
    started = ag_ui.send(admin, "POST", "/chat", body, X_Timezone="Nowhere")
    live = well_ordered(list(events_of(started)))

    assert text_of(live) == run_of(admin, started)["text"] == "One moment now.\n\n" + WORDS[:15]
    assert text_of(live, "REASONING_MESSAGE_CONTENT") == "let me see"
    (began,) = of_type(live, "SUBAGENT_STARTED", name=child)
    assert text_of(live, child=began["subagentRunId"]) == "3"
    (result,) = of_type(live, "TOOL_CALL_RESULT", toolCallId=began["parentToolCallId"])
    assert result["content"] == "3"
    assert len(of_type(live, "TOOL_CALL_RESULT", metadata={"status": "failed"})) == 1
    assert of_type(live, "CUSTOM", name="note")[0]["value"]["code"] == "unknown_time_zone"
    assert live[-1][1]["outcome"] == {"type": "success"}

    until(lambda: list(events_of(elsewhere.watch(admin, started))) == live, 10)  # once relayed
    for at in range(1, len(live), 4):
        assert list(events_of(elsewhere.watch(admin, started, live[at - 1][0]))) == live[at:]
    lose_events()
    for at in range(len(live)):
        rest = events_of(elsewhere.watch(admin, started, at and live[at - 1][0]))
        assert gist(well_ordered([*live[:at], *rest])) == gist(live), at


@pytest.mark.parametrize("mishap", [lambda: None, lose_events], ids=["kept", "lost"])
def test_a_run_outlives_its_client_who_resumes_in_mid_sentence(
    world, ag_ui, elsewhere, admin, outsider, mishap
):
    started = ag_ui.chat(admin, world.agent(), script({"words": 40, "delay_ms": 15}))
    received = list(islice(events_of(started), 4))
    started.close()
    mishap()
    assert elsewhere.watch(outsider, started).status_code == 404
    received += events_of(elsewhere.watch(admin, started, received[-1][0]))
    assert text_of(well_ordered(received)) == WORDS


def test_a_cancelled_run_closes_what_it_opened(world, ag_ui, elsewhere, admin):
    child = world.agent(script({"words": 2000, "delay_ms": 20}))
    lead = world.agent(script(call(child, question="Go on.")), sub_agents=[child])
    events = events_of(started := ag_ui.chat(admin, lead, "go"))
    received = list(islice(events, 7))
    assert received[-1][1]["type"] == "TEXT_MESSAGE_CONTENT"
    admin.api("POST", f"/runs/{started.headers['X-Run-Id']}/cancel")
    received = well_ordered([*received, *events])
    assert received[-1][1]["outcome"] == {"type": "cancelled"}
    assert of_type(received, "SUBAGENT_ERROR", code="cancelled")
    lose_events()
    assert gist(well_ordered(list(events_of(elsewhere.watch(admin, started))))) == gist(received)


def test_a_failure_is_an_event_in_a_stream_and_a_status_otherwise(world, ag_ui, admin):
    agent, refused = world.agent(), script({"status": 401})
    last = well_ordered(list(events_of(ag_ui.chat(admin, agent, refused))))[-1][1]
    assert (last["type"], last["code"]) == ("RUN_ERROR", "provider_auth")
    assert ag_ui.chat(admin, agent, refused, stream=False).status_code == 424
    assert ag_ui.chat(admin, "nobody", "hello").status_code == 404
    whole = json.loads(ag_ui.chat(admin, agent, "hello", stream=False).read())
    assert (whole["object"], whole["choices"][0]["message"]["content"]) == ("chat.completion", "ok")
    assert ag_ui.send(admin, "GET", "/chat").headers["Location"] == "/chat/"


def test_citations_and_output_come_with_the_end(world, ag_ui, admin, library):
    leave = library.add("leave.txt", "Annual leave is twenty-eight days.", "/hr")
    agent = world.agent(
        script({"text": '{"days": 28}'}), scopes=["/hr"], properties={"days": {"type": "integer"}}
    )
    *_, (_, cited), (_, last) = well_ordered(
        list(events_of(ag_ui.chat(admin, agent, "annual leave")))
    )
    assert cited["value"] == [{"source": "leave.txt", "document": leave["id"], "scope": "/hr"}]
    assert last["result"] == {"days": 28}


def test_a_reader_who_has_it_all_is_kept_alive_until_the_next_turn(
    world, ag_ui, admin, monkeypatch
):
    monkeypatch.setattr(asgi, "KEEP_ALIVE_SECONDS", 0.05)
    agent = world.agent()
    first = list(events_of(started := ag_ui.chat(admin, agent, "hello")))
    lines = ag_ui.watch(admin, started, first[-1][0]).iter_lines()
    assert ": keep-alive" in islice(lines, 3)
    again = script({"text": "Again."})
    second = list(events_of(ag_ui.chat(admin, agent, again, started.headers["X-Conversation-Id"])))
    assert [line[4:] for line in lines if line.startswith("id: ")] == [id for id, _ in second]

    assert next(events_of(ag_ui.watch(admin, started))) == second[0]
    assert text_of(list(events_of(ag_ui.watch(admin, started, first[0][0])))) == "okAgain."
    assert ag_ui.watch(admin, started, "17").status_code == 400
    assert ag_ui.watch(admin, ag_ui.chat(admin, agent, "hello"), first[0][0]).status_code == 404


def test_the_routes_are_in_the_schema(admin):
    schema = admin.api("GET", "/openapi.json")
    assert {"/chat", "/ag-ui/{agent}", "/api/v1/conversations/{id}/events"} <= set(schema["paths"])
    assert "AgUiResumeEntry" in schema["components"]["schemas"]
