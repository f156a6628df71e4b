import json

import pytest

from tests.support.ag_ui import events_of, gist, of_type, text_of, well_ordered
from tests.support.scripted import ECHO, call, script, without_time

APPROVE = {"status": "resolved", "payload": {"approved": True}}


@pytest.fixture
def guarded(world, mcp_server):
    return {"server": world.server(mcp_server.url), "approve": ["remember"]}


def interrupts_of(events):
    assert events[-1][1]["outcome"]["type"] == "interrupt"
    return events[-1][1]["outcome"]["interrupts"]


def answers(events, answer):
    return [{"interruptId": each["id"], **answer} for each in interrupts_of(events)]


def test_a_thread_is_one_conversation_of_its_caller_alone(world, ag_ui, admin, member, scripted):
    agent, thread = world.agent(visibility="public"), "any string / ü"

    def turn(person, *texts, thread=thread, **keys):
        response = ag_ui.run(person, agent, *texts, thread=thread, **keys)
        assert well_ordered(list(events_of(response)))[0][1]["threadId"] == thread
        return response.headers["X-Conversation-Id"]

    mine = turn(admin, "one", "reply", "two", context=[{"description": "Page", "value": "Orders"}])
    assert turn(admin, "forged", "history", "three") == turn(admin, "four", thread=mine) == mine
    assert mine not in (turn(member, "five"), turn(member, "six", thread=mine))
    first, second, *_ = [request["body"]["messages"] for request in scripted.requests()]
    assert "Page: Orders" in json.dumps(first)
    assert [without_time(each["content"]) for each in second[1:]] == [
        *("one", "reply", "two", "ok", "three")
    ]


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"threadId": ""}, "threadId"),
        ({"runId": None}, "runId"),
        ({"messages": []}, "messages"),
        ({"messages": [{"id": "1", "role": "assistant", "content": "Hi"}]}, "user's"),
    ],
)
def test_a_bad_request_names_its_fault(ag_ui, admin, keys, named):
    response = ag_ui.run(admin, "desk", "hello", **keys)
    assert response.status_code == 400 and named in json.loads(response.read())["error"]["message"]


@pytest.mark.parametrize(
    ("answer", "result", "calls"),
    [
        (APPROVE, "succeeded", 1),
        ({"status": "resolved", "payload": {"approved": False, "reason": "No."}}, "failed", 0),
        ({"status": "cancelled"}, "failed", 0),
    ],
)
def test_an_interrupt_is_answered_and_the_run_goes_on(
    world, ag_ui, admin, guarded, mcp_server, run_jobs, answer, result, calls
):
    both = {"text": "Noting.", "calls": [["remember", {"fact": "x"}], ["add", {"a": 1, "b": 2}]]}
    agent = world.agent(script(both, {"text": "Done."}), tools=[guarded])
    first = list(events_of(ag_ui.run(admin, agent, "go")))
    (interrupt,) = interrupts_of(first)
    assert ag_ui.run(admin, agent, "another").status_code == 409

    resumed = ag_ui.run(admin, agent, "go", resume=answers(first, answer))
    run_jobs()
    second = list(events_of(resumed))
    assert text_of(well_ordered(first + second)) == "Noting.\n\nDone."
    (told,) = of_type(second, "TOOL_CALL_RESULT")
    assert (told["toolCallId"], told["metadata"]["status"]) == (interrupt["toolCallId"], result)
    assert len(mcp_server.calls) == 1 + calls


def test_only_an_approver_decides_and_the_caller_then_catches_up(
    world, ag_ui, admin, member, guarded, mcp_server, run_jobs
):
    admin.api("POST", "/organizations", {"name": "purchasing"})
    tools = [{**guarded, "approvers": "purchasing"}]
    agent = world.agent(script(call("remember", fact="x"), ECHO), tools=tools, visibility="public")
    first = list(events_of(ag_ui.run(member, agent, "go")))
    edited = {"status": "resolved", "payload": {"approved": True, "editedArgs": {"fact": "y"}}}
    for person, answer, status in [(member, APPROVE, 403), (admin, APPROVE, 404)]:
        assert ag_ui.run(person, agent, resume=answers(first, answer)).status_code == status
    for unclear in (edited, {"status": "resolved"}):
        assert ag_ui.run(member, agent, resume=answers(first, unclear)).status_code == 400
    assert run_jobs() == 0 and not mcp_server.calls

    admin.api("POST", f"/approvals/{interrupts_of(first)[0]['id']}/approve")
    run_jobs()
    second = list(events_of(ag_ui.run(member, agent, resume=answers(first, APPROVE))))
    (told,) = of_type(well_ordered(first + second), "TOOL_CALL_RESULT")
    assert text_of(second) == told["content"] and len(mcp_server.calls) == 1


def test_a_watcher_follows_a_childs_approvals_across_each_suspension(
    world, ag_ui, admin, guarded, run_jobs
):
    steps = call("remember", fact="x"), call("remember", fact="y"), {"words": 20, "delay_ms": 25}
    child = world.agent(script(*steps), tools=[guarded])
    lead = world.agent(script(call(child, question="Note it."), ECHO), sub_agents=[child])
    received = list(events_of(started := ag_ui.chat(admin, lead, "go")))
    for _ in range(2):
        (interrupt,) = interrupts_of(received)
        assert received[-2][1]["outcome"] == {
            "type": "suspended",
            "interruptIds": [interrupt["id"]],
        }
        watching = ag_ui.watch(admin, started, received[-1][0])
        admin.api("POST", f"/approvals/{interrupt['id']}/approve")
        run_jobs()
        received += events_of(watching)
    words = "".join(f"w{n} " for n in range(20))
    assert text_of(well_ordered(received), child=interrupt["subagentRunId"]) == words
    assert text_of(received).split() == words.split()
    assert len(of_type(received, "RUN_STARTED")) == 3

    newcomer = well_ordered(list(events_of(ag_ui.watch(admin, started))))
    assert set(gist(newcomer)) < set(gist(received)) and text_of(newcomer) == text_of(received)


def test_a_watcher_learns_that_a_waiting_run_was_cancelled(world, ag_ui, admin, guarded):
    agent = world.agent(script(call("remember", fact="x")), tools=[guarded])
    first = list(events_of(started := ag_ui.chat(admin, agent, "go")))
    watching = ag_ui.watch(admin, started, first[-1][0])
    admin.api("POST", f"/runs/{started.headers['X-Run-Id']}/cancel")
    assert well_ordered([*first, *events_of(watching)])[-1][1]["outcome"] == {"type": "cancelled"}
