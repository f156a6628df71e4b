import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import ProgrammingError, connection, transaction

from agents.models import Revision
from agents.spec import AgentSpec


def sql(*statements):
    with transaction.atomic(), connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


def history(person, agent):
    rows = person.api("GET", f"/agents/{agent}/revisions")["results"]
    return [(row["number"], row["author"]) for row in rows]


def test_a_plain_sql_update_governs_the_next_request_and_is_recorded(world, door, admin, scripted):
    agent = world.agent("First wording.")
    door.run(admin, agent, "hello")
    sql(
        f"INSERT INTO agents_prompt (name, body) VALUES ('{agent}', 'Second wording.')",
        "UPDATE agents_agent SET prompt_id = (SELECT max(id) FROM agents_prompt)",
        "UPDATE providers_model SET api_name = 'newer'",
        "UPDATE providers_modelconfig SET temperature = 0.5",
    )
    run = door.run(admin, agent, "hello")
    sent = scripted.requests()[-1]["body"]
    assert (sent["messages"][0]["content"].splitlines()[0], sent["model"], sent["temperature"]) == (
        "Second wording.",
        "newer",
        0.5,
    )
    assert (run["revision"], run["prompt_version"], run["model"]) == (2, 2, "newer")
    assert history(admin, agent) == [(2, None), (1, "admin")]


def test_an_earlier_revision_still_runs_as_it_was(world, door, admin, scripted):
    agent = world.agent("First wording.")
    world.edit(agent, description="Second wording.", model=world.model("other"))
    assert door.run(admin, f"{agent}@1", "hello")["model"] == "plain"
    assert "First wording." in str(scripted.requests()[-1]["body"])
    assert door.run(admin, f"{agent}@draft", "hello")["revision"] == 2
    for pin in ("3", "0", "", "latest", "²", "9" * 30):
        assert door.chat(admin, f"{agent}@{pin}", "hello").status_code == 404


def test_switches_rights_addresses_and_keys_make_no_revision(world, admin, mcp_server):
    server = world.server(mcp_server.url)
    agent = world.agent(tools=[{"server": server}])
    admin.api("PATCH", f"/agents/{agent}", {"enabled": False, "visibility": "public"})
    admin.api("PATCH", f"/servers/{server}", {"enabled": False, "url": "http://127.0.0.1:1"})
    sql("UPDATE providers_model SET enabled = false, label = 'x', input_usd_per_million = 1")
    sql("UPDATE providers_provider SET base_url = 'http://127.0.0.1:1'")
    assert history(admin, agent) == [(1, "admin")]


def test_a_change_to_a_shared_config_revises_every_agent_on_it(world, admin, author):
    config = author.api("POST", "/model-configs", {"model": world.model()})["id"]
    for name in ("a", "b"):
        admin.api("POST", "/agents", {"name": name, "prompt": {"body": "x"}, "config": config})
    author.api("PATCH", f"/model-configs/{config}", {"extra": {"stop": None}})
    assert history(admin, "a") == history(admin, "b") == [(2, "author"), (1, "admin")]
    assert Revision.objects.first().spec["settings"]["extra"] == {"stop": None}


def test_each_change_to_a_binding_is_a_revision(world, admin, mcp_server):
    agent = world.agent(tools=[{"server": world.server(mcp_server.url)}])
    sql("UPDATE agents_toolbinding SET tools = '{}'")
    sql("UPDATE tools_server SET name = 'sums'")
    sql("DELETE FROM agents_toolbinding")
    specs = [AgentSpec.model_validate(r.spec) for r in Revision.objects.order_by("number")]
    assert [[(b.server, b.tools) for b in spec.tools] for spec in specs[1:]] == [
        [("server1", ())],
        [("sums", ())],
        [],
    ]
    assert specs[0].tools[0].tools is None and len(history(admin, agent)) == 4


def test_revisions_go_only_with_their_agent(world, door, admin):
    agent = world.agent()
    run = door.run(admin, agent, "hello")
    for statement in ("UPDATE agents_revision SET author = 'x'", "DELETE FROM agents_revision"):
        with pytest.raises(ProgrammingError, match="cannot be changed"):
            sql(statement)
    admin.api("DELETE", f"/agents/{agent}")
    assert not Revision.objects.exists()
    assert admin.api("GET", f"/runs/{run['id']}") == run


def test_simultaneous_edits_leave_no_stale_revision(world, admin):
    configs = [admin.api("POST", "/model-configs", {"model": world.model()})["id"] for _ in "ab"]
    for name in "abc":
        admin.api("POST", "/agents", {"name": name, "prompt": {"body": "x"}, "config": configs[0]})
    stale = """
        SELECT name FROM agents_agent agent WHERE agents_definition(id) <> (
            SELECT spec FROM agents_revision WHERE agent_id = agent.id
            ORDER BY number DESC LIMIT 1)"""

    def edit(seed):
        choose = random.Random(seed).choice
        edits = [
            f"UPDATE agents_agent SET config_id = {choose(configs)} WHERE name = '{choose('abc')}'",
            f"UPDATE providers_modelconfig SET max_tokens = {seed + 1}"
            f" WHERE id = {choose(configs)}",
        ]
        try:
            sql(choose(edits), "SELECT pg_sleep(0.002)")
            return sql(stale)
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert not any(pool.map(edit, range(120)))


def test_a_revision_of_the_first_format_is_written_and_read_as_documented(world, mcp_server):
    server = world.server(mcp_server.url, "sums")
    world.agent(
        "Hi.",
        name="desk",
        tools=[{"server": server, "tools": ["add"]}],
        limits={"cost_usd": "0.50"},
    )
    spec = Revision.objects.get().spec
    parsed = AgentSpec.model_validate(spec)
    assert spec == {
        "format": 1,
        "prompt": {"id": parsed.prompt.id, "name": "desk", "version": 1, "body": "Hi."},
        "model": {
            "id": parsed.model.id,
            "api_name": "plain",
            "provider_id": parsed.model.provider_id,
            "provider": "provider1",
        },
        "settings": {"max_tokens": 4096, "extra": {}},
        "tools": [{"server_id": parsed.tools[0].server_id, "server": "sums", "tools": ["add"]}],
        "audience": "user",
        "category": "assistant",
        "retrieval": {"top_k": 6},
        "context_policy": {"window_messages": 40},
        "limits": {"steps": 25, "depth": 3, "seconds": 600, "cost_usd": "0.5"},
    }
