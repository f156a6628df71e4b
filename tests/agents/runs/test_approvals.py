"""A guarded call waits for a person, and the same run goes on in a worker."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.db.models.functions import Now

from agents.chat.openai.responses import WAITING
from agents.runs.models import Approval, Run
from agents.runs.tasks import expire_approvals, interrupt_abandoned_runs
from core.accounts.models import AuditEntry, Organization
from tests.support.attachments import Thread, picture
from tests.support.console import words
from tests.support.scripted import ECHO, call, script
from tests.support.web import note_codes

REMEMBER = call("remember", fact="A")


@pytest.fixture
def calls(mcp_server):
    return mcp_server.calls


@pytest.fixture
def guarded(world, mcp_server, calls):
    return {"server": world.server(mcp_server.url, "sums"), "approve": ["remember"]}


@pytest.fixture
def desk(world, guarded):
    return world.agent(tools=[guarded], visibility="public")


@pytest.fixture
def go_on(run_jobs, admin):
    def go_on(run):
        run_jobs()
        return admin.api("GET", f"/runs/{run['id']}")

    return go_on


def pending(person):
    return person.api("GET", "/approvals?status=pending")["results"]


def approve_all(person):
    for approval in pending(person):
        person.api("POST", f"/approvals/{approval['id']}/approve")


@pytest.mark.parametrize("stream", [False, True])
def test_it_waits_and_is_decided_and_made_once(door, member, author, desk, calls, go_on, stream):
    steps = script(REMEMBER | {"text": "Asking."}, {"text": "Done."})
    response = door.chat(member, desk, steps, stream=stream)
    assert response.status_code == 200 and WAITING in response.read().decode()
    run = member.api("GET", f"/runs/{response.headers['X-Run-Id']}")
    assert (run["status"], run["text"], calls) == ("waiting", "Asking.", [])
    assert door.chat(member, desk, "And?", run["conversation"]).status_code == 409
    (approval,) = pending(member)
    assert (approval["run"], approval["tool"]) == (run["id"], "remember")
    assert approval["arguments"] == {"fact": "A"} and pending(author) == []
    path = f"/approvals/{approval['id']}/approve"
    author.refused(404, "POST", path)

    def approve(_):
        try:
            return member.send("POST", path, {"reason": "Fine."}).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as people:
        assert sorted(people.map(approve, range(3))) == [200, 409, 409]
    interrupt_abandoned_runs()  # no worker has come yet, and that is no crash
    run = go_on(run)
    assert (run["text"], calls) == ("Asking.\n\nDone.", [("remember", {"fact": "A"})])
    said = member.listed(f"/conversations/{run['conversation']}/messages", "text")
    assert said == [steps, run["text"]]
    entry = AuditEntry.objects.get(kind="approval")
    assert (entry.actor, entry.changes["reason"][1]) == (member.user.username, "Fine.")


def test_a_denial_is_told_and_never_carries_over(door, member, desk, calls, go_on):
    run = door.run(member, desk, script(REMEMBER, REMEMBER, ECHO))
    member.api("POST", f"/approvals/{pending(member)[0]['id']}/deny", {"reason": "Not today."})
    run = go_on(run)
    assert (run["status"], calls) == ("waiting", []) and "Not today." in run["steps"][1]["result"]
    assert run["called_tools"] == []
    approve_all(member)
    run = go_on(run)
    assert "remembered A" in run["text"] and (len(calls), run["called_tools"]) == (1, ["remember"])


def test_parallel_calls_deep_in_a_tree(world, door, admin, guarded, calls, go_on, scripted):
    three = [["remember", {"fact": "A"}], ["remember", {"fact": "B"}], ["add", {"a": 1, "b": 1}]]
    usage = {"usage": {"input": 100, "output": 10}}
    child = world.agent(script({"calls": three} | usage, ECHO | usage), tools=[guarded])
    other = world.agent(script({"text": "Sibling."} | usage))
    both = {"calls": [[name, {"question": "Go."}] for name in (child, other)]}
    lead = world.agent(script(both | usage, ECHO | usage), sub_agents=[child, other])
    run = door.run(admin, lead, "Go.")
    by_fact = {each["arguments"]["fact"]: each for each in pending(admin)}
    assert {(each["run"], each["agent"]) for each in by_fact.values()} == {(run["id"], child)}
    admin.api("POST", f"/approvals/{by_fact['B']['id']}/approve")
    assert go_on(run)["status"] == "waiting"
    admin.api("POST", f"/approvals/{by_fact['A']['id']}/deny")
    run = go_on(run)
    assert calls == [("add", {"a": 1, "b": 1}), ("remember", {"fact": "B"})]
    assert "remembered B" in run["text"] and "Sibling." in run["text"]
    assert (run["usage"]["output_tokens"], len(scripted.requests())) == (50, 5)
    assert list(Run.objects.values_list("status", flat=True)) == ["succeeded"] * 3


def test_approvers_decide_what_the_server_guards(world, door, admin, author, member, guarded):
    buyers = Organization.objects.create(name="buyers")
    author.user.organizations.add(buyers)
    agent = world.agent(tools=[{"server": "sums", "approvers": "buyers"}], visibility="public")
    admin.api("POST", f"/agents/{agent}/publish", {})
    admin.api("PATCH", "/servers/sums", {"approve": ["remember"]})
    door.run(member, agent, script(REMEMBER))
    assert [len(pending(each)) for each in (member, author, admin)] == [0, 1, 1]
    world.edit(agent, tools=[])
    admin.refused(409, "DELETE", "/organizations/buyers")


def test_the_keys_survive_a_rollback_and_a_copy(world, admin, author, guarded):
    Organization.objects.create(name="buyers")
    keys = {"tools": [guarded | {"approvers": "buyers"}], "limits": {"depth": 1}}
    agent = world.agent(**keys)
    world.edit(agent, tools=[{"server": "sums"}], limits={"depth": None})
    admin.api("POST", f"/agents/{agent}/rollback", {"revision": 1})
    copy = admin.api("POST", f"/agents/{agent}/duplicate", {})
    assert (copy["tools"], copy["limits"]["depth"]) == (keys["tools"], 1)
    author.refused(400, "PUT", f"/agents/{world.agent(by=author)}/document", keys)


@pytest.mark.parametrize(
    ("path", "change", "status"),
    [
        ("/agents/{}", {"tools": [{"server": "sums", "tools": ["add"]}]}, "succeeded"),
        ("/servers/sums", {"enabled": False}, "succeeded"),
        ("/agents/{}", {"enabled": False}, "failed"),
        ("/agents/{}", {"visibility": "private"}, "failed"),
    ],
)
def test_rights_are_checked_again(door, admin, member, desk, calls, go_on, path, change, status):
    run = door.run(member, desk, script(REMEMBER, ECHO))
    approve_all(member)
    admin.api("PATCH", path.format(desk), change)
    run = go_on(run)
    assert (run["status"], run["steps"][1]["status"], calls) == (status, "failed", [])
    assert run["called_tools"] == []


@pytest.mark.parametrize("has_begun", [True, False])
def test_a_revoked_token_stops_what_it_started(door, admin, member, desk, calls, go_on, has_begun):
    if has_begun:
        run = door.run(member, desk, script(REMEMBER, ECHO))
    else:
        run = member.api("POST", "/runs", {"agent": desk, "input": script(call("add", a=1, b=1))})
    member.user.tokens.all().delete()
    approve_all(admin)
    run = go_on(run)
    assert (run["status"], run["error"]["code"], calls) == ("failed", "token_revoked", [])


def test_it_goes_on_as_it_was(world, door, admin, guarded, go_on, scripted, library, calls):
    library.add("leave.txt", "Staff get twenty-eight days.", "/hr")
    agent = world.agent("First.", tools=[guarded], scopes=["/hr"], limits={"steps": 2})
    thread = Thread(admin)
    thread.attach("dot.png", picture())
    steps = script(REMEMBER, call("add", a=1, b=1), {"text": "Done."})
    run = door.run(admin, agent, steps, thread.id)
    world.edit(agent, description="Second.", limits={"steps": 50})
    approve_all(admin)
    run = go_on(run)
    first, second, _ = [e["body"] for e in scripted.requests() if "messages" in e["body"]]
    assert (second["messages"][:2], second["tools"]) == (first["messages"], first["tools"])
    assert "twenty-eight" in json.dumps(second) and "base64," in json.dumps(second)
    assert (run["text"], note_codes(run), len(calls)) == ("Done.", ["step_limit"], 2)


@pytest.mark.parametrize("is_swept", [True, False])
def test_an_unanswered_one_expires(door, member, desk, calls, go_on, is_swept):
    run = door.run(member, desk, script(REMEMBER, ECHO))
    expire_approvals()
    (approval,) = pending(member)
    Approval.objects.update(expires_at=Now())
    if is_swept:
        expire_approvals()
        assert pending(member) == []
    member.refused(409, "POST", f"/approvals/{approval['id']}/approve")
    run = go_on(run)
    assert (run["status"], note_codes(run), calls) == ("succeeded", ["approval_expired"], [])
    assert run["called_tools"] == []


@pytest.mark.parametrize("status", ["withdrawn", "approved"])
def test_cancelling_stops_a_tree_that_has_no_process(
    world, door, admin, desk, calls, go_on, status
):
    asking = script(call(desk, question=script(REMEMBER, ECHO)), ECHO)
    run = door.run(admin, world.agent(asking, sub_agents=[desk]), "Go.")
    if status == "approved":
        approve_all(admin)
    admin.api("POST", f"/runs/{run['id']}/cancel")
    admin.refused(409, "POST", f"/approvals/{Approval.objects.get(status=status).id}/approve")
    go_on(run)
    assert ([run.status for run in Run.objects.all()], calls) == (["cancelled"] * 2, [])
    assert door.run(admin, desk, script({"text": "On."}), run["conversation"])["text"] == "On."


@pytest.fixture
def chained(world, door, member, guarded, go_on):
    """Runs an agent whose action is the guarded tool, as far as that goes by itself."""

    def run(tools=(guarded,)):
        agent = world.agent(
            tools=list(tools),
            visibility="public",
            properties={"fact": {"type": "string"}},
            chained_action={"kind": "tool", "target": "sums.remember"},
        )
        return go_on(door.run(member, agent, script({"text": '{"fact": "A"}'})))

    return run


def test_a_chained_action_waits_for_approval_on_each_try(admin, member, chained, calls, go_on):
    admin.api("PATCH", "/servers/sums", {"approve": ["remember"]})
    run = chained(tools=[])
    (approval,) = pending(member)
    assert (run["status"], run["action"]["status"]) == ("succeeded", "waiting")
    assert (approval["id"], approval["arguments"]) == (run["action"]["approval"], {"fact": "A"})
    assert "sums.remember" in words(member.browser.get("/chat/approvals"))
    assert "Chained action waiting" in words(
        admin.browser.get(f"/admin/runs/run/{run['id']}/change/")
    )
    retry = ("POST", f"/runs/{run['id']}/action/retry")
    member.refused(409, *retry)
    member.api("POST", f"/approvals/{approval['id']}/deny", {"reason": "Not today."})
    error = go_on(run)["action"]["error"]
    assert error["code"] == "approval_denied" and "Not today." in error["message"]

    member.api(*retry)
    go_on(run)
    Approval.objects.update(expires_at=Now())
    expire_approvals()
    assert (go_on(run)["action"]["error"]["code"], calls) == ("approval_expired", [])

    member.api(*retry)
    go_on(run)
    approve_all(member)
    run = go_on(run)
    assert (run["status"], run["action"]["status"]) == ("succeeded", "succeeded")
    assert calls == [("remember", {"fact": "A"})]


def test_an_approved_action_has_its_rights_checked_again(admin, member, chained, calls, go_on):
    buyers = Organization.objects.create(name="buyers")
    closed = chained([{"server": "sums", "approve": ["remember"], "approvers": buyers.name}])
    assert pending(member) == []
    admin.api("PATCH", f"/agents/{closed['agent']}", {"visibility": "private"})
    revoked = chained()
    member.user.tokens.all().delete()
    approve_all(admin)
    assert "no longer use" in go_on(closed)["action"]["error"]["message"]
    assert (go_on(revoked)["action"]["error"]["code"], calls) == ("token_revoked", [])


def test_a_retried_action_is_under_the_guards_and_the_token_of_now(
    world, admin, member, chained, calls, go_on
):
    run, buyers = chained(), Organization.objects.create(name="buyers")
    member.api("POST", f"/approvals/{run['action']['approval']}/deny")
    world.edit(run["agent"], tools=[{"server": "sums", "approvers": buyers.name}])
    member.user.tokens.all().delete()
    admin.api("POST", f"/runs/{run['id']}/action/retry")
    assert (go_on(run)["action"]["status"], calls) == ("waiting", [])
    assert [each["approvers"] for each in pending(admin)] == ["buyers"]
    approve_all(admin)
    assert (go_on(run)["action"]["status"], calls) == ("succeeded", [("remember", {"fact": "A"})])
