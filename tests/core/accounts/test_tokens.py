"""What a token may be limited to, and that the limit holds at every door."""

import json
import re
from copy import copy
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from agentconsole.api import urlpatterns
from agents.models import Agent
from core.accounts.models import AuditEntry, Token, User
from core.api.access import HasCaller
from core.database import database_visit
from core.errors import Forbidden
from tests.agents.chat.test_browser import Socket
from tests.agents.chat.test_mcp import answer_of, rpc
from tests.support import queries
from tests.support.console import secret_on, submit, words
from tests.support.schedules import suite_of
from tests.support.scripted import ECHO, call, script
from tests.support.web import note_codes


def holding(person, **limits):
    """The same person, with a new token."""
    made, limited = person.api("POST", "/tokens", {"name": "limited", **limits}), copy(person)
    limited.token, limited.token_id = made["token"], made["id"]
    return limited


def in_days(days):
    return (timezone.now() + timedelta(days=days)).isoformat()


def expire(person):
    Token.objects.filter(id=person.token_id).update(expires_at=timezone.now())


def doors_open_to(person, agent, door, ag_ui):
    asking = {"name": f"agent__{agent}", "arguments": {"question": "Hi"}}
    over_mcp = answer_of(rpc(door, person, "tools/call", asking))
    answers = {
        "/v1": door.chat(person, agent, "Hi").is_success,
        "/chat": ag_ui.chat(person, agent, "Hi", stream=False).is_success,
        "/ag-ui": ag_ui.run(person, agent, "Hi", thread=f"{agent}{person.token}").is_success,
        "/mcp": "result" in over_mcp and not over_mcp["result"]["isError"],
        "/runs": person.send("POST", "/runs", {"agent": agent, "input": "Hi"}).status_code == 202,
    }
    return {name for name, is_open in answers.items() if is_open}


def test_each_door_keeps_to_the_tokens_agents_and_a_reader_runs_none(world, admin, door, ag_ui):
    named, other = world.agent(), world.agent()
    admin.api("PATCH", f"/agents/{other}", {"is_default": True})
    limited, reader = holding(admin, agents=[named]), holding(admin, read_only=True)
    assert len(doors_open_to(limited, named, door, ag_ui)) == 5
    assert doors_open_to(limited, other, door, ag_ui) == set()
    assert doors_open_to(reader, named, door, ag_ui) == set()
    assert [door.chat(limited, name, "Hi").status_code for name in (f"{other}@1", None)] == [
        404
    ] * 2
    assert limited.listed("/agents") == [named]
    models = json.loads(ag_ui.send(limited, "GET", "/v1/models").read())["data"]
    tools = answer_of(rpc(door, limited, "tools/list"))["result"]["tools"]
    assert ([m["id"] for m in models], [t["title"] for t in tools]) == ([named], [named])
    Agent.objects.get(name=named).runs.all().delete()
    admin.api("DELETE", f"/agents/{named}")
    assert door.chat(limited, other, "Hi").status_code == 404


def test_it_learns_nothing_of_what_other_agents_said(world, admin, door, ag_ui, mcp_server):
    tools = [{"server": world.server(mcp_server.url), "approve": ["add"]}]
    named, other = world.agent(), world.agent(tools=tools)
    limited = holding(admin, agents=[named])
    own, theirs = door.run(admin, named, "Hi"), door.run(admin, other, "Hi")
    mixed = door.run(admin, named, "And?", theirs["conversation"])
    door.chat(admin, other, script(call("add", a=1, b=2), ECHO))
    assert limited.listed("/runs", "id") == [own["id"]]
    assert limited.listed("/conversations", "id") == [own["conversation"]]
    assert (len(admin.listed("/approvals", "id")), limited.listed("/approvals", "id")) == (1, [])
    hidden = mixed["conversation"]
    assert door.chat(limited, named, "Repeat that.", hidden).status_code == 404
    assert ag_ui.send(limited, "GET", f"/api/v1/conversations/{hidden}/events").status_code == 404
    limited.refused(404, "GET", f"/conversations/{hidden}/attachments")
    limited.refused(404, "PUT", f"/runs/{mixed['id']}/feedback", {"rating": "up"})
    assert door.chat(limited, named, "More.", own["conversation"]).is_success


def test_it_delegates_only_to_its_agents_in_the_background_too(world, admin, door, run_jobs):
    named, other = world.agent(), world.agent()
    asking = {"calls": [[f"agent__{child}", {"question": "Well?"}] for child in (named, other)]}
    lead = world.agent(script(asking, ECHO), sub_agents=[named, other])
    limited = holding(admin, agents=[lead, named])
    started = limited.api("POST", "/runs", {"agent": lead, "input": "Go."})
    run_jobs()
    for run in (door.run(limited, lead, "Go."), limited.api("GET", f"/runs/{started['id']}")):
        assert run["called_agents"] == [named] and "sub_agent_unavailable" in note_codes(run)


def test_a_workflow_that_its_agent_starts_keeps_to_the_limit(world, admin, door, studio):
    other = world.agent()
    flow = studio.save({"id": "ask", "agent": other, "input": "Hi"})
    named = world.agent(
        script({"text": '{"a": "b"}'}),
        properties={"a": {"type": "string"}},
        chained_action={"kind": "workflow", "target": flow},
    )
    for agents, status in [([named], "failed"), ([named, other], "succeeded")]:
        door.run(holding(admin, agents=agents), named, "Go.")
        studio.run_jobs()
        newest = admin.api("GET", "/workflow-runs")["results"][0]
        assert studio.settled(newest)["status"] == status


def test_work_that_waits_ends_with_its_token(world, admin, studio):
    agent, brief = world.agent(), holding(admin, expires_at=in_days(1))
    suite_of(admin, agent, hello="ok")
    flow = studio.save({"id": "ask", "agent": agent, "input": "Hi"})
    started = {
        "runs": brief.api("POST", "/runs", {"agent": agent, "input": "Hi"}),
        "eval-runs": brief.api("POST", "/suites/desk/runs", {}),
        "workflow-runs": studio.of(brief).start(flow),
    }
    expire(brief)
    studio.settled(started["workflow-runs"])
    for kind, work in started.items():
        assert "has expired" in admin.api("GET", f"/{kind}/{work['id']}")["error"]["message"]
    assert brief.send("GET", "/agents").json()["error"]["code"] == "token_expired"


def routes_open_to(caller, rf):
    for route in urlpatterns:
        view = route.callback
        if not hasattr(view, "cls") or HasCaller not in view.initkwargs.get(
            "permission_classes", view.cls.permission_classes
        ):
            continue
        plain = dict.fromkeys(("get", "post", "put", "patch", "delete"))
        for verb, action in getattr(view, "actions", plain).items():
            if not (action or hasattr(view.cls, verb)):
                continue
            request, serving = rf.generic(verb.upper(), "/"), view.cls(**view.initkwargs)
            request.auth, serving.action = caller, action
            try:
                HasCaller().has_permission(request, serving)
            except Forbidden:
                continue
            yield verb, re.sub(r"\(\?P<.*?\)|<.*?>|[$^]", "", str(route.pattern))


def test_every_other_route_is_closed_to_a_limited_token(admin, rf):
    def open_to(**limits):
        token = Token(**limits)
        return set(routes_open_to(type(admin.caller)(1, "", "admin", limits=token.limits), rf))

    writes = {
        path.split("/")[-1] for verb, path in open_to(read_only=True) if verb not in "get head"
    }
    assert writes == {"search", "describe_catalog", "explain_query", "run_query", "run_receipt"}
    talking = open_to(agent_ids=[1])
    assert {path.split("/")[0] for _, path in talking} == {
        *("agents", "approvals", "conversations", "runs")
    }
    of_agents = {(verb, path) for verb, path in talking if path.startswith("agents")}
    assert of_agents - {("head", "agents"), ("head", "agents/")} == {
        *(("get", "agents"), ("get", "agents/"))
    }


def test_a_reader_queries_but_writes_nothing_and_an_agents_token_has_no_sources(world, admin, door):
    queries.stock(admin)
    reader, limited = holding(admin, read_only=True), holding(admin, agents=[world.agent()])

    def over_mcp(person, name):
        return answer_of(rpc(door, person, "tools/call", {"name": name, "arguments": {}}))["result"]

    assert reader.api("POST", "/sources/ops/describe_catalog", {})
    assert not over_mcp(reader, "describe_catalog")["isError"]
    assert "may only read" in str(over_mcp(reader, "put_records"))
    assert "you have none" in str(over_mcp(limited, "describe_catalog"))
    assert "may only read" in reader.refused(403, "POST", "/organizations", {"name": "x"})
    assert "only talk" in limited.refused(403, "GET", "/sources")


async def test_no_token_opens_a_socket_or_a_page(admin):
    header = f"Bearer {await database_visit(lambda: admin.token)()}"
    socket = Socket("")
    socket.scope["headers"].append((b"authorization", header.encode()))
    await socket.connect(20)
    assert (await socket.receive_output(20))["type"] == "websocket.close"
    page = await database_visit(Client().get)("/account/", headers={"Authorization": header})
    assert page.status_code == 302


def test_a_token_makes_none_wider_than_itself(world, admin, member):
    for limits in ({"read_only": True}, {"agents": [world.agent()]}):
        holding(admin, **limits).refused(403, "POST", "/tokens", {"name": "wider"})
    capped = holding(member)
    admin.api("POST", "/budgets", {"token": capped.token_id, "limit_usd": "1", "period": "day"})
    assert "budget" in capped.refused(403, "POST", "/tokens", {"name": "wider"})
    brief = holding(admin, expires_at=in_days(2))
    own = brief.api("GET", path := f"/tokens/{brief.token_id}")
    for asked in ({}, {"expires_at": None}, {"user": "member"}):
        made = brief.api("POST", "/tokens", {"name": "next", **asked})
        assert made["expires_at"] == own["expires_at"]
    brief.refused(403, "POST", "/tokens", {"name": "longer", "expires_at": in_days(3)})
    brief.refused(400, "PATCH", path, {"expires_at": None})
    brief.refused(403, "POST", "/users/admin/sign-in-link")
    brief.refused(403, "PATCH", "/users/admin", {"password": "tide tables 42"})
    assert brief.api("PUT", path, own | {"name": "renamed"})["name"] == "renamed"


def test_bad_limits_are_refused_by_name(world, member):
    private, public = world.agent(), world.agent(visibility="public")
    for field, value in [("agents", []), ("agents", [private]), ("expires_at", in_days(-1))]:
        assert field in member.refused(400, "POST", "/tokens", {"name": "x", field: value})
    member.refused(
        400, "PATCH", f"/tokens/{holding(member, agents=[public]).token_id}", {"agents": None}
    )


def test_its_last_use_is_kept_to_the_minute_and_out_of_the_audit_log(admin):
    reader = holding(admin, read_only=True)
    stored, entries = Token.objects.filter(id=reader.token_id), AuditEntry.objects.count()
    assert stored.get().last_used_at is None
    reader.api("GET", "/users")
    first = stored.get().last_used_at
    assert first and reader.api("GET", f"/tokens/{reader.token_id}")["last_used_at"]
    assert stored.get().last_used_at == first
    stored.update(last_used_at=first - timedelta(minutes=2))
    reader.api("GET", "/users")
    assert stored.get().last_used_at > first and AuditEntry.objects.count() == entries


def test_a_service_account_holds_tokens_and_never_signs_in(admin):
    admin.api("POST", "/users", {"username": "ci", "role": "admin", "is_service_account": True})
    assert holding(admin, user="ci").api("GET", "/users/ci")["is_service_account"]
    admin.refused(409, "POST", "/users/ci/sign-in-link")
    for change in ({"password": "tide tables 42"}, {"email": "ci@example.com"}):
        assert "service account" in admin.refused(400, "PATCH", "/users/ci", change)
    admin.refused(400, "PATCH", "/users/ci", {"is_service_account": False})
    assert "no active admin" in admin.refused(409, "PATCH", "/users/admin", {"role": "author"})
    page = admin.browser.get(f"/admin/accounts/user/{User.objects.get(username='ci').id}/change/")
    assert "Add a token" in words(page) and "sign-in link" not in words(page)


@pytest.mark.parametrize("path", ["/account/tokens/", "/admin/accounts/token/add/"])
def test_the_console_makes_limited_tokens(world, author, path):
    agent = world.agent(visibility="public")
    assert secret_on(submit(author, path, name="widget", lasts="30", agents=[agent]))
    token = Token.objects.get(name="widget")
    assert (token.agents, (token.expires_at - token.created_at).days) == ([agent], 29)
    for page in (
        "/account/",
        "/admin/accounts/token/",
        f"/admin/accounts/token/{token.id}/change/",
    ):
        assert f"Talking to {agent}" in words(author.browser.get(page))


def test_the_command_makes_limited_tokens(world):
    agent = world.agent()
    call_command("token", "create", "admin", "--agent", agent, "--read-only", "--days", "1")
    token = Token.objects.get(name="command line")
    assert (token.agents, token.read_only, bool(token.expires_at)) == ([agent], True, True)
