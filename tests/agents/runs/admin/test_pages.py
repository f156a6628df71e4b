"""The pages of runs and conversations."""

import pytest

from agents.runs.models import Conversation
from core.accounts.models import AuditEntry
from tests.support.product import free_port
from tests.support.scripted import ECHO, call, script


def page_of(run):
    return f"/admin/runs/run/{run['id']}/change/"


def readers():
    reads = AuditEntry.objects.filter(action=AuditEntry.Action.READ, kind="run")
    return list(reads.values_list("actor", flat=True))


def test_a_run_shows_its_steps_to_its_caller_and_its_context_to_editors(
    world, door, author, outsider, teammate, mcp_server
):
    dead = world.server(f"http://127.0.0.1:{free_port()}/mcp", "dead")
    tools = [{"server": world.server(mcp_server.url, "sums")}, {"server": dead}]
    agent = world.agent("Never name the <b>supplier</b>.", by=author, tools=tools)
    world.edit(agent, visibility="public")
    asked = script(call("add", a=4000, b=321) | {"reasoning": "Hm."}, ECHO)
    run = door.run(outsider, agent, asked)

    as_caller = outsider.browser.get(page_of(run)).text
    assert "sums__add" in as_caller and "4321" in as_caller
    assert run["notes"][0]["code"] in as_caller
    assert "supplier" not in as_caller and "Reasoning" not in as_caller
    assert teammate.browser.get(page_of(run)).status_code == 404
    assert page_of(run) in author.browser.get(f"/admin/runs/run/?agent={agent}").text
    assert page_of(run) not in author.browser.get("/admin/runs/run/?agent=other").text
    assert readers() == []

    as_editor = author.browser.get(page_of(run)).text
    assert "Never name the &lt;b&gt;supplier" in as_editor
    assert "sums__divide" in as_editor and "Reasoning" in as_editor
    assert readers() == ["author"]


@pytest.mark.parametrize(("price", "shown"), [(None, "unknown"), ("0", "$0.00"), ("2", "$0.003")])
def test_an_unknown_cost_is_never_shown_as_free(world, door, admin, price, shown):
    model = world.model(input_usd_per_million=price, output_usd_per_million=price)
    asked = script({"text": "ok", "usage": {"input": 1000, "output": 500}})
    run = door.run(admin, world.agent(model=model), asked)
    assert f'id="cost">{shown}<' in admin.browser.get(page_of(run)).text
    assert f">{shown}<" in admin.browser.get("/admin/runs/run/").text


def test_a_failed_run_says_why_even_when_its_agent_is_gone(world, door, admin):
    agent = world.agent(model=world.model("fail-401"))
    run = door.run(admin, agent, "Hello")
    admin.api("DELETE", f"/agents/{agent}")
    assert "refused the API key" in admin.browser.get(page_of(run)).text


def test_a_run_is_cancelled_from_its_page(world, door, admin):
    response = door.chat(admin, world.agent(), script({"words": 999, "delay_ms": 50}), stream=True)
    run = {"id": response.headers["X-Run-Id"]}
    assert "Cancel the run" in admin.browser.get(page_of(run)).text
    cancel = page_of(run).replace("change", "cancel")
    assert 'id="status">cancelled' in admin.browser.post(cancel, follow=True).text
    assert "already ended" in admin.browser.post(cancel, follow=True).text
    response.close()


def test_a_conversation_is_its_owners_to_read_rename_and_delete(world, door, admin, author):
    run = door.run(author, world.agent(by=author), "Where is <i>my</i> parcel?")
    url = f"/admin/runs/conversation/{run['conversation']}/change/"
    delete = url.replace("change", "delete")
    shown = author.browser.get(url).text
    assert "Where is &lt;i&gt;my" in shown and page_of(run) in shown

    assert "parcel" not in admin.browser.get("/admin/runs/conversation/").text
    assert admin.browser.get(url).status_code == 404
    admin.browser.post(delete, {"post": "yes"})

    assert "cannot be blank" in author.browser.post(url, {"title": " "}, follow=True).text
    author.browser.post(url, {"title": "Parcel"})
    assert Conversation.objects.get().title == "Parcel"
    author.browser.post(delete, {"post": "yes"})
    assert not Conversation.objects.exists()
