from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from django.utils import timezone

from agents.runs.models import Run
from agents.runs.opening import TurnRequest, open_turn
from agents.runs.tasks import interrupt_abandoned_runs
from tests.support.product import until
from tests.support.scripted import ECHO, call, script, without_time
from tests.support.web import note_codes

SLOW = script({"words": 2000, "delay_ms": 20})
OK_STEP = {"text": "ok"}
OK = script(OK_STEP)


def texts(person, conversation):
    return person.listed(f"/conversations/{conversation}/messages", "text")


def last_sent(scripted):
    return scripted.requests()[-1]["body"]["messages"][1:]


@pytest.fixture
def speaking(world, door, admin):
    """A turn in the middle of its answer: the agent, conversation and run."""
    agent = world.agent()
    response = door.chat(admin, agent, SLOW, stream=True)
    lines = response.iter_lines()
    next(line for line in lines if "w1 " in line)
    yield agent, response.headers["X-Conversation-Id"], response.headers["X-Run-Id"]
    response.close()
    until(lambda: not Run.objects.filter(status="running").exists(), 20)


def test_a_conversation_belongs_to_its_owner_alone(world, door, admin, member, scripted):
    agent = world.agent(visibility="public")
    conversation = door.run(member, agent, "My ship\nis the Petrel.")["conversation"]
    assert door.run(member, None, "Which ship?", conversation)["agent"] == agent
    assert [without_time(m["content"]) for m in last_sent(scripted)] == [
        "My ship\nis the Petrel.",
        "ok",
        "Which ship?",
    ]
    assert member.listed("/conversations", "title") == ["My ship is the Petrel."]
    for named in (conversation, "not-an-id"):
        assert door.chat(admin, agent, "Which ship?", named).status_code == 404
    for method, suffix in [("GET", ""), ("GET", "/messages"), ("PATCH", ""), ("DELETE", "")]:
        admin.refused(404, method, f"/conversations/{conversation}{suffix}")


def test_a_conversation_can_be_renamed_and_deleted(world, door, admin):
    path = f"/conversations/{door.run(admin, world.agent(), 'x' * 500)['conversation']}"
    assert admin.api("PATCH", path, {"title": "Tides"})["title"] == "Tides"
    assert "title" in admin.refused(400, "PATCH", path, {"title": ""})
    admin.api("DELETE", path)
    assert not Run.objects.exists()


@pytest.mark.parametrize("kind", ["openai-compatible", "anthropic"])
@pytest.mark.parametrize("size", [0, 1, 2, 3, 4])
def test_the_window_never_parts_a_call_from_its_result(
    world, door, admin, scripted, mcp_server, kind, size
):
    agent = world.agent(
        model=world.model(kind=kind),
        tools=[{"server": world.server(mcp_server.url)}],
        context_policy={"window_messages": size},
    )
    conversation = None
    for turn in range(4):
        run = door.run(
            admin, agent, script(call("remember", fact=f"fact{turn}"), OK_STEP), conversation
        )
        conversation = run["conversation"]
    sent = str(scripted.requests()[-1]["body"])
    assert [turn for turn in range(3) if f"remembered fact{turn}" in sent] == [0, 1, 2][
        3 - size // 2 :
    ]
    assert note_codes(run) == ["context_cut"] and len(texts(admin, conversation)) == 8


def test_the_front_of_the_context_is_the_same_from_turn_to_turn(
    world, door, admin, scripted, mcp_server
):
    agent = world.agent(tools=[{"server": world.server(mcp_server.url)}])
    conversation = door.run(admin, agent, script(call("add", a=1, b=1), ECHO))["conversation"]
    for _ in range(2):
        door.run(admin, agent, OK, conversation)
    bodies = [request["body"] for request in scripted.requests()]
    for earlier, later in pairwise(bodies):
        replayed = [{**m, "content": without_time(m["content"])} for m in earlier["messages"]]
        assert later["messages"][: len(replayed)] in (replayed, earlier["messages"])
        assert later["tools"] == earlier["tools"]


def test_earlier_calls_are_left_out_once_no_tool_is_on_offer(
    world, door, admin, scripted, mcp_server
):
    agent = world.agent(tools=[{"server": world.server(mcp_server.url)}])
    conversation = door.run(admin, agent, script(call("add", a=1, b=1), ECHO))["conversation"]
    door.run(admin, agent, OK, conversation, tool_choice="none")
    assert [m["role"] for m in last_sent(scripted)] == ["user", "assistant", "user"]


def test_a_second_turn_waits_its_turn(door, admin, speaking):
    agent, conversation, _ = speaking
    assert (
        door.chat(admin, agent, "hello", conversation).json()["error"]["code"] == "turn_in_progress"
    )
    admin.refused(409, "DELETE", f"/conversations/{conversation}")


def test_of_simultaneous_turns_one_runs(world, door, admin):
    agent = world.agent()
    conversation = door.run(admin, agent, "hello")["conversation"]
    slow = script({"text": "late", "wait_ms": 1500})
    with ThreadPoolExecutor(5) as pool:
        statuses = pool.map(
            lambda _: door.chat(admin, agent, slow, conversation).status_code, range(5)
        )
    assert sorted(statuses) == [200, 409, 409, 409, 409]


def test_a_message_sent_right_after_stop_has_the_stopped_answer_before_it(
    door, admin, speaking, scripted
):
    agent, conversation, run_id = speaking
    stopped = admin.api("POST", f"/runs/{run_id}/cancel")
    assert stopped["status"] == "cancelled" and stopped["text"].startswith("w0 w1 ")
    door.run(admin, agent, OK, conversation)
    assert texts(admin, conversation) == [SLOW, stopped["text"], OK, "ok"]
    assert last_sent(scripted)[1]["content"] == stopped["text"]
    admin.refused(409, "POST", f"/runs/{run_id}/cancel")


def test_a_call_is_stored_before_it_is_sent_and_survives_a_lost_process(
    world, door, admin, scripted, mcp_server
):
    agent = world.agent(tools=[{"server": world.server(mcp_server.url)}])
    response = door.chat(admin, agent, script(call("slow", seconds=60)), stream=True)
    until(lambda: mcp_server.calls, 20)
    path = f"/runs/{response.headers['X-Run-Id']}"
    assert admin.api("GET", path)["steps"][1]["status"] == "sent"
    interrupt_abandoned_runs()
    assert admin.api("GET", path)["status"] == "running"

    Run.objects.update(lease_expires_at=timezone.now())
    interrupt_abandoned_runs()
    assert "interrupted" in response.read().decode()
    assert admin.api("GET", path)["status"] == "interrupted"
    assert door.run(admin, agent, OK, response.headers["X-Conversation-Id"])["text"] == "ok"
    assert "whether it took effect is unknown" in str(last_sent(scripted))
    assert len(mcp_server.calls) == 1


def test_an_abandoned_run_does_not_block_its_conversation_until_the_next_sweep(world, door, admin):
    agent = world.agent()
    turn = open_turn(admin.caller, TurnRequest(agent, "hello"))
    Run.objects.update(lease_expires_at=timezone.now())
    assert door.run(admin, agent, OK, str(turn.conversation_id))["text"] == "ok"
    assert Run.objects.get(id=turn.run_id).status == "interrupted"
