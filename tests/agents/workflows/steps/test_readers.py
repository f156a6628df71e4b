"""A run gives nobody who writes or edits its workflow more than they could reach themselves."""

from datetime import timedelta

import pytest
from django.utils import timezone

from core.accounts.models import Organization
from core.jobs.schedules.ticking import tick
from knowledge.models import Folder
from tests.support.queries import grant, stock
from tests.support.schedules import come_due, firings
from tests.support.scripted import script


def asking(agent):
    return {"id": "a", "agent": agent, "input": "Tell me all."}


def refusal(studio, name):
    """Of a run by the admin."""
    error = studio.settled(studio.start(name))["error"]
    assert error is None or error["code"] in ("beyond_author", "workflow_failed")
    return error and error["message"]


@pytest.fixture
def writer(studio, author):
    return studio.of(author)


def test_an_admins_run_opens_no_folder_to_the_author(studio, writer, world, scripted):
    folder = Folder.objects.create(path="/plans", is_closed=True)
    reader = world.agent(visibility="public", scopes=["/plans/2030"], retrieval={"mode": "tool"})
    name = writer.save(asking(world.agent(visibility="public", sub_agents=[reader])))
    assert "a closed folder. author, who saved" in refusal(studio, name)
    assert scripted.requests() == []
    assert writer.settled(writer.start(name))["result"] == "ok"
    folder.readers.add(Organization.objects.get(name="meridian"))
    assert refusal(studio, name) is None


def test_nor_an_agent_a_skill_or_a_workflow_that_is_not_theirs(studio, writer, world, admin):
    admin.api("POST", "/skills", {"name": "pay", "description": "Pay", "content": "Salaries."})
    admin.api("PATCH", "/skills/pay", {"visibility": "private"})
    hidden = world.agent(visibility="private")
    skills = [{"name": "pay", "load": "always"}]
    for keys, said in [({"sub_agents": [hidden]}, "an agent"), ({"skills": skills}, "a skill")]:
        name = writer.save(asking(world.agent(visibility="public", **keys)))
        assert f"{said} that is not shared" in refusal(studio, name)

    inner = studio.save(asking(hidden), organization="meridian")
    outer = writer.save({"id": "a", "workflow": inner})
    assert f"author, who saved {outer}" in refusal(studio, outer)
    studio.save({"id": "a", "wait": 0}, name=inner)
    assert "There is no workflow" in studio.settled(studio.start(outer))["error"]["message"]


def test_nor_rows_beyond_their_grant(studio, writer, world, admin, author):
    source = stock(admin)
    binding = {"source": "ops", "capabilities": ["inventory"], "partitions": {"region": ["north"]}}
    name = writer.save(asking(world.agent(visibility="public", catalog=[binding])))
    assert "needs a grant" in refusal(studio, name)
    grant(admin, source, author, ["london"])
    assert "needs a grant" in refusal(studio, name)
    grant(admin, source, author, ["london", "north"])
    assert refusal(studio, name) is None


def test_what_an_admin_vouches_for_runs_and_is_hidden_from_editors(
    studio, writer, world, admin, author, member, mcp_server
):
    world.server(mcp_server.url, "mail")
    origin = mcp_server.url.removesuffix("/mcp")
    admin.api("PUT", "/servers/mail/auth", {"identity_origins": [origin]})
    step = {"id": "a", "tool": "mail.lookup"}
    name = writer.save(step, organization="meridian")
    refused = studio.settled(studio.of(member).start(name))
    assert "their own account" in refused["error"]["message"] and mcp_server.calls == []

    studio.save(step, name=name, organization="meridian")
    run = studio.settled(studio.of(member).start(name))
    assert (run["status"], run["is_private"]) == ("succeeded", True)
    assert member.api("GET", f"/workflow-runs/{run['id']}") == run
    author.refused(404, "GET", f"/workflow-runs/{run['id']}")
    assert author.listed("/workflow-attempts", "run") == [refused["id"]]


def test_a_schedule_does_not_quote_a_private_run(studio, world, admin, author, run_jobs):
    agent = world.agent(script({"text": "Salaries"}), visibility="private")
    failing = {"id": "b", "needs": "a", "http": "{{steps.a.result}}"}
    name = studio.save(asking(agent), failing, organization="meridian")
    admin.api("POST", "/schedules", {"name": "nightly", "cron": "@daily", "workflow": name})
    come_due()
    run_jobs()
    tick(timezone.now() - timedelta(days=1))
    assert firings(admin)[0]["error"]["message"] == "Its run failed, and its page says why."
