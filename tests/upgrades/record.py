"""Records a database as this checkout writes it, for test_upgrades.py to start from.

At a release, run `pytest tests/upgrades/record.py`, and commit the new file in releases/.
"""

import json
from pathlib import Path

from django.db import connection
from django.db.migrations.loader import MigrationLoader

from core.vault.keys import derive_key
from tests.support.scripted import ECHO, call, script

RELEASES = Path(__file__).parent / "releases"
SEALED = "sealed-before-the-upgrade"
MADE_BY_MIGRATING = {"django_migrations", "django_content_type", "auth_permission"}


def use_recorded_master_key(settings):
    settings.MASTER_KEY = bytes(range(32))
    settings.PGCRYPTO_KEY = derive_key(settings.MASTER_KEY, "pgcrypto").hex()


def test_record(settings, world, admin, member, library, door, mcp_server):
    use_recorded_master_key(settings)
    far = {"name": "far", "kind": "openai-compatible", "base_url": "http://127.0.0.1:9/v1"}
    admin.api("POST", "/providers", far)
    admin.api("PUT", "/providers/far/key", {"api_key": SEALED})
    admin.api("POST", "/skills", {"name": "tone", "description": "Manner", "content": "Be warm."})
    library.add("valves.md", "# Valves\n\nA ballast valve opens at four bar.", "/specs")
    model, server = world.model(), world.server(mcp_server.url, "sums")
    tools = [{"server": server, "tools": ["add", "remember"], "approve": ["remember"]}]
    world.agent("First.", name="desk", model=model, tools=tools, visibility="public")
    world.edit("desk", description="Second.", scopes=["/specs"])
    admin.api("POST", "/agents/desk/publish", {"revision": 2})
    world.agent(
        name="everything",
        model=model,
        summary="Sets every key",
        settings={"temperature": 0.2, "top_p": 0.9, "max_tokens": 99, "extra": {"seed": None}},
        tools=[tools[0] | {"approvers": "meridian"}],
        sub_agents=["desk"],
        skills=[{"name": "tone", "load": "match"}],
        scopes=["/specs"],
        retrieval={"mode": "both", "top_k": 3, "max_distance": 0.5},
        context_policy={"window_messages": 6},
        limits={"steps": 3, "depth": 2, "seconds": 30, "tokens": 5000, "cost_usd": "0.25"},
        visibility="org",
        organization="meridian",
        audience="system",
        category="extractor",
        tags=["parts"],
        extracts={"origin": "mail", "doctype": "order"},
        chained_action={"kind": "tool", "target": "sums.remember"},
        properties={"fact": {"type": "string"}},
        required=["fact"],
    )
    door.run(member, "desk", script(call("add", a=1, b=2), ECHO))
    for fact in ("approved", "waiting"):
        door.run(member, "desk", script(call("remember", fact=fact), {"text": "Done."}))
        if fact == "approved":  # which leaves a job in the queue
            admin.api("POST", f"/approvals/{member.listed('/approvals', 'id')[0]}/approve")

    leaves = MigrationLoader(connection).graph.leaf_nodes()
    numbers = (f"{app}{name[:4]}" for app, name in leaves if app in ("agents", "runs"))
    release = {
        "migrations": leaves,
        "etag": admin.send("GET", "/agents/everything/document").headers["ETag"],
        "document": admin.api("GET", "/agents/everything/document"),
        **_contents(),
    }
    (RELEASES / f"{'-'.join(numbers)}.json").write_text(json.dumps(release, indent=1) + "\n")


def _contents():
    tables = {}
    with connection.cursor() as cursor:
        for table in sorted(set(connection.introspection.table_names()) - MADE_BY_MIGRATING):
            with cursor.copy(f"COPY {table} TO STDOUT") as copy:
                tables[table] = b"".join(copy).decode().split("\n")[:-1]
        cursor.execute("SELECT sequencename, last_value FROM pg_sequences WHERE last_value > 0")
        sequences = dict(cursor.fetchall())
    return {
        "tables": {table: rows for table, rows in tables.items() if rows},
        "sequences": {
            name: last
            for name, last in sequences.items()
            if name.removesuffix("_id_seq") not in MADE_BY_MIGRATING
        },
    }
