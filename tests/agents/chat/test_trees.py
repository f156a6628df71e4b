"""Delegation and approvals as people see them: the socket, the inbox and the run page."""

import asyncio
from types import SimpleNamespace

import pytest
from django.db import connections
from django.utils import timezone

from agents.chat.browser import waiting
from agents.chat.browser.frames import frames_of
from agents.chat.browser.transcript import read_transcript
from agents.runs import turns
from agents.runs.events import ToolProgress
from agents.runs.host import Host
from agents.runs.models import Approval, Run
from core.database import database_visit
from tests.agents.chat.test_browser import socket_of, text_of
from tests.support.console import submit, words
from tests.support.scripted import ECHO, call, script

INBOX = "/chat/approvals"
FACT = "<b>tide</b> \u202ehigh"


@pytest.fixture(autouse=True)
def quick_looks(monkeypatch):
    monkeypatch.setattr(waiting, "LOOK_SECONDS", 0.05)


@pytest.fixture
def team(world, author, mcp_server):
    """lead asks scout, who asks clerk, whose call is guarded. `author` edits only scout."""
    shared = {"model": world.model(), "visibility": "public"}
    binding = {"server": world.server(mcp_server.url, "notes"), "approve": ["remember"]}

    def make(**keys):
        noting = script(call("remember", fact=FACT) | {"text": "Noting."}, {"text": "Noted."})
        world.agent(noting, name="clerk", tools=[binding | keys], **shared)
        for name, child, by in [("scout", "clerk", author), ("lead", "scout", None)]:
            asking = script(call(child, question=f"For {child}") | {"text": "Asking."}, ECHO)
            world.agent(asking, name=name, by=by, sub_agents=[child], **shared)

    return make


def inside(frames):
    return [frame["frame"] for frame in frames if frame["type"] == "child"]


def of_type(kind, frames):
    return [frame for frame in frames if frame["type"] == kind]


@pytest.fixture(params=["forgotten", "lingering"])
def first_leg(request, monkeypatch):
    """A leg that has ended stays in its process for a moment. Here it can stay for good."""
    if request.param == "forgotten":
        return
    kept, adopt = {}, Host.adopt

    def adopt_and_keep(host, run):
        kept.setdefault(run.id, run)
        adopt(host, run)
        monkeypatch.setattr(turns, "this_host", lambda: SimpleNamespace(runs=kept))

    monkeypatch.setattr(Host, "adopt", adopt_and_keep)


async def test_a_tree_waits_and_goes_on_in_every_tab(team, member, run_jobs, first_leg):
    def work():
        run_jobs()
        connections.close_all()

    await database_visit(team)()
    async with socket_of(member) as here, socket_of(member) as there:
        started = await here.ask("send", agent="lead", text="Note it.")
        where = {"conversation": started["conversation"]}
        live = await here.until("approval")
        before = (await there.ask("open", **where))["entries"][1]["frames"]
        for frames in (live, before):
            assert text_of(inside(inside(frames))) == "Noting."
            assert of_type("call", inside(inside(frames)))[-1]["status"] == "waiting"
            (card,) = of_type("approval", frames)
            assert (card["path"], card["may_decide"]) == (["lead", "scout", "clerk"], True)
        assert card["arguments"] == [["fact", '"<b>tide</b> \\u202ehigh"']]

        await here.send_json_to(
            {"id": 9, "action": "decide", "approval": card["id"], "approve": True}
        )
        await there.until("changed")
        queued = (await there.ask("open", **where))["entries"][1]["frames"]
        assert of_type("approval", queued)[0]["outcome"] == "Approved by member"
        assert not of_type("ended", queued + inside(queued))

        await asyncio.to_thread(work)
        joined = queued + await there.until("ended")
        after = (await there.ask("open", **where))["entries"][1]["frames"]
        for frames in (joined, after):
            assert frames[-1]["status"] == "succeeded"
            assert text_of(frames) == frames[-1]["text"]
            assert text_of(inside(inside(frames))) == "Noting.\n\nNoted."
        late = await there.ask("decide", approval=card["id"], approve=False)
        assert late["error"]["code"] == "already_decided"


async def test_a_childs_sources_stand_under_the_whole_answer(world, member, mcp_server):
    def make():
        tools = [{"server": world.server(mcp_server.url, emits_citations=True)}]
        child = world.agent(script(call("lookup"), ECHO), tools=tools, visibility="public")
        asking = script(call(child, question="Tides?"), ECHO)
        return world.agent(asking, sub_agents=[child], visibility="public")

    lead = await database_visit(make)()
    async with socket_of(member) as socket:
        started = await socket.ask("send", agent=lead, text="Tides?")
        live = await socket.until("ended")
        opened = await socket.ask("open", conversation=started["conversation"])
    for frames in (live, opened["entries"][1]["frames"]):
        assert [each["source"] for each in frames[-2]["cited"]] == ["Tide tables"]
        assert inside(frames)[-1]["status"] == "succeeded"


async def test_a_caller_who_may_not_decide_sees_who_does_and_can_cancel(team, member, outsider):
    await database_visit(team)(approvers="elsewhere")
    async with socket_of(member) as socket:
        started = await socket.ask("send", agent="lead", text="Note it.")
        card = (await socket.until("approval"))[-1]
        assert (card["may_decide"], card["waiting_for"]) == (False, "someone in elsewhere")
        refused = await socket.ask("decide", approval=card["id"], approve=True)
        assert refused["error"]["code"] == "not_found"
        await socket.ask("stop", run=started["run"])
    page = await database_visit(lambda: read_transcript(member.caller, started["conversation"]))()
    frames = page.entries[1]["frames"]
    assert of_type("approval", frames)[0]["status"] == "withdrawn"
    assert frames[-1]["status"] == inside(frames)[-1]["status"] == "cancelled"


def test_the_inbox_lists_and_decides_what_is_a_persons_own(team, door, admin, member, outsider):
    team(approvers="meridian")
    for _ in range(2):
        door.chat(outsider, "lead", "Note it.")
    overdue, approval = Approval.objects.all()
    Approval.objects.filter(id=overdue.id).update(expires_at=timezone.now())

    inbox = member.browser.get(INBOX)
    assert "lead › scout › clerk wants to call notes.remember For outsider" in words(inbox)  # noqa: RUF001
    assert "&lt;b&gt;tide&lt;/b&gt; \\u202ehigh" in inbox.text and "/admin/" not in inbox.text
    assert member.browser.get(f"{INBOX}/count").json() == {"count": 1}
    assert 'count">1<' in member.browser.get("/chat/").text
    assert 'ac-count">1<' in admin.browser.get("/admin/").text
    assert 'ac-count">1<' not in outsider.browser.get("/admin/").text
    assert "no such approval" in words(submit(outsider, f"{INBOX}/{approval.id}/approve"))
    assert member.browser.get(f"{INBOX}/{approval.id}/approve").status_code == 405

    denied = words(submit(member, f"{INBOX}/{approval.id}/deny", reason="Not <today>"))
    assert "You denied" in denied and "Nothing waits for you" in denied
    assert "already denied" in words(submit(member, f"{INBOX}/{approval.id}/approve"))
    decided = words(member.browser.get(f"{INBOX}?decided"))
    assert all(each in decided for each in ("Denied by member", "Not <today>", "Expired"))
    assert "remember" not in words(outsider.browser.get(f"{INBOX}?decided"))


def test_the_run_page_draws_the_runs_that_its_reader_may_read(team, door, admin, author, member):
    team()
    assert door.run(member, "lead", "Note it.")["notes"] == []
    page = {run.agent_name: f"/admin/runs/run/{run.id}/change/" for run in Run.objects.all()}

    top = admin.browser.get(page["lead"])
    assert page["scout"] in top.text and page["clerk"] in top.text
    assert "clerk asked to call notes.remember. It waits for member" in words(top)
    bottom = words(admin.browser.get(page["clerk"]))
    assert all(each in bottom for each in ("Up to scout", "Question For clerk", "Approval pending"))

    middle = author.browser.get(page["scout"])
    assert page["lead"] not in middle.text and page["clerk"] not in middle.text
    assert "clerk waiting You may not read this run." in words(middle)
    assert "tide" not in middle.text and "lead@" not in middle.text


@pytest.mark.parametrize(
    ("done", "total", "fraction"),
    [(1, 4, 0.25), (1, None, None), (1, 0, None), (float("nan"), 4, None)],
)
def test_progress_is_a_fraction_only_where_it_is_one(done, total, fraction):
    (frame,) = frames_of(ToolProgress(2, done, total, "Reading"))
    assert frame == {"type": "progress", "number": 2, "fraction": fraction, "message": "Reading"}
