"""The routes for one link, duplicating, archiving and the list's filters."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from agents.models import Agent

NOWHERE = "http://127.0.0.1:9/mcp"  # saving or binding a server never connects to it
CONTRACT = {"properties": {"total": {"type": "number"}, "due": {"type": "string"}}}
EXTRACTOR = {"category": "extractor", "extracts": {"origin": "mail", "doctype": "bill"}, **CONTRACT}


def skill(person, name, **keys):
    body = {"name": name, "description": "Tone.", "content": "Be kind.", **keys}
    return person.api("POST", "/skills", body)["name"]


@pytest.mark.parametrize(
    ("route", "key", "other_key"),
    [
        ("servers", "server", "name"),
        ("skills", "name", "skill"),
        ("sub-agents", "agent", "name"),
        ("scopes", "scope", "path"),
    ],
)
def test_one_link_is_added_or_removed(world, author, outsider, member, route, key, other_key):
    make = {
        "servers": lambda name: world.server(NOWHERE, name),
        "skills": lambda name: skill(author, name),
        "sub-agents": lambda name: world.agent(name=name, by=author),
        "scopes": lambda name: f"/{name}/old",
    }[route]
    names = a, b, c, d = [make(name) for name in "abcd"]
    desk = world.agent(by=author, visibility="org", organization="meridian")
    path = f"/agents/{desk}/{route}"

    def add(name):
        try:
            return author.send("POST", path, {key: name}).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(add, names)) == [201] * 4
    assert sorted(author.listed(path, key)) == names
    assert author.send("POST", path, {other_key: a}).status_code == 200
    assert author.api("GET", f"/agents/{desk}")["revision"] == 5

    for method, suffix in [("GET", ""), ("POST", ""), ("DELETE", ""), ("DELETE", f"/{a}")]:
        outsider.refused(404, method, path + suffix, {key: a})
        member.refused(403, method, path + suffix, {key: a})
    assert key in author.refused(400, "DELETE", path)
    assert "colour" in author.refused(400, "POST", path, {key: a, "colour": "red"})
    bad = "/a/.." if route == "scopes" else "missing"
    assert author.refused(400, "POST", path, {key: bad}).startswith(f"{key}: ")

    author.api("DELETE", f"{path}/{a.lstrip('/')}")
    author.api("DELETE", path, {key: b})
    author.api("DELETE", f"{path}?{other_key}={c}&reason=Unused")
    author.refused(404, "DELETE", path, {key: c})
    assert author.listed(path, key) == [d]
    assert author.listed(f"/agents/{desk}/revisions", "reason")[0] == "Unused"


def test_adding_a_server_again_never_widens_its_tools(world, admin):
    path, server = f"/agents/{world.agent()}/servers", world.server(NOWHERE)
    narrow = {"server": server, "tools": ["add"]}
    assert admin.api("POST", path, narrow) == admin.api("POST", path, {"server": server}) == narrow
    assert admin.api("POST", path, narrow | {"tools": None}) == {"server": server}


def test_a_duplicate_is_the_callers_own_and_its_links_are_checked(world, admin, author, teammate):
    secret = world.agent(by=author)
    desk = world.agent(
        name="desk",
        by=author,
        **{"visibility": "org", "organization": "meridian", "sub_agents": [secret]},
        **{"tools": [{"server": world.server(NOWHERE), "tools": []}], "scopes": ["/bills"]},
        **{"skills": [{"name": skill(author, "tone", visibility="public"), "load": "match"}]},
        **EXTRACTOR,
    )
    assert secret in teammate.refused(400, "POST", "/agents/desk/duplicate")
    world.edit(desk, sub_agents=[])
    original = admin.api("PATCH", "/agents/desk", {"is_default": True})
    assert admin.api("PUT", "/agents/desk", original) == original

    copy = teammate.api("POST", "/agents/desk/duplicate")
    assert (copy["owner"], copy["is_default"], copy["revision"]) == ("teammate", False, 1)
    assert copy["prompt"]["name"] != original["prompt"]["name"]
    assert copy["config"]["id"] != original["config"]["id"]
    differences = {"name": "desk-copy", "visibility": "private", "organization": None}
    assert teammate.api("GET", "/agents/desk-copy/document") == (
        admin.api("GET", "/agents/desk/document") | differences | {"extracts": None}
    )
    author.refused(404, "GET", "/agents/desk-copy")
    assert author.api("POST", "/agents/desk/duplicate", {})["name"] == "desk-copy-2"
    assert author.api("POST", "/agents/desk/duplicate", {"name": "front"})["name"] == "front"
    author.refused(409, "POST", "/agents/desk/duplicate", {"name": "front"})


def test_an_archived_agent_keeps_its_history_and_frees_its_doctype(world, admin):
    old, parent = world.agent(**EXTRACTOR), world.agent()
    admin.api("PATCH", f"/agents/{old}", {"archived": True})
    assert admin.listed("/agents") == admin.listed("/agents?archived=false") == [parent]
    assert admin.listed("/agents?archived=true") == [old]
    assert admin.listed(f"/agents/{old}/revisions", "number") == [1]
    admin.refused(400, "POST", f"/agents/{parent}/sub-agents", {"agent": old})

    new = world.agent(**EXTRACTOR)
    assert "already extracts" in admin.refused(409, "PATCH", f"/agents/{old}", {"archived": False})
    admin.api("DELETE", f"/agents/{new}")
    admin.api("PATCH", f"/agents/{old}", {"archived": False})
    assert not Agent.objects.exclude(archived_at=None).exists()


def test_a_sub_agent_is_not_archived_from_under_its_parent(world, admin):
    child = world.agent()
    parent = world.agent(sub_agents=[child])
    archive = {name: ("PATCH", f"/agents/{name}", {"archived": True}) for name in (child, parent)}
    restore = {name: ("PATCH", f"/agents/{name}", {"archived": False}) for name in (child, parent)}
    assert "sub-agent of 1 agent" in admin.refused(409, *archive[child])
    admin.api("POST", f"/agents/{parent}/publish")
    admin.api("DELETE", f"/agents/{parent}/sub-agents/{child}")
    admin.refused(409, *archive[child])

    admin.api(*archive[parent])
    admin.api(*archive[child])
    assert child in admin.refused(409, *restore[parent])
    admin.api("POST", f"/agents/{parent}/unpublish")
    admin.api(*restore[parent])
    for route in ("publish", "rollback"):
        assert child in admin.refused(409, "POST", f"/agents/{parent}/{route}", {"revision": 1})
    admin.api(*restore[child])
    admin.api("POST", f"/agents/{parent}/publish", {"revision": 1})


def test_filters_narrow_the_list_and_refuse_what_they_cannot_read(world, admin):
    world.agent(name="plain")
    desk = world.agent(summary="Stock and prices", tags=["parts"], category="router")
    admin.api("PATCH", f"/agents/{desk}", {"enabled": False})
    for query in ("enabled=False", "enabled=0", "category=router", "tag=parts", "search=PRICES"):
        assert admin.listed(f"/agents?{query}") == [desk]
    for path, key in [
        *(("agents", key) for key in ("enabled", "archived", "category", "visibility")),
        *(("models", "enabled"), ("servers", "enabled"), ("users", "is_active")),
    ]:
        assert key in admin.refused(400, "GET", f"/{path}?{key}=maybe")


def test_a_blank_origin_is_refused_rather_than_taken_for_none(world, admin):
    path, blank = f"/agents/{world.agent(**EXTRACTOR)}", {"origin": " ", "doctype": " "}
    assert admin.refused(400, "PATCH", path, {"extracts": blank}).startswith("extracts.origin: ")
