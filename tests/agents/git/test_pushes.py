import random
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest
from django.db import connection

from agents.models import Agent, Prompt, Revision, Skill

PUSHES = "/agent-pushes"
CONTRACT = {"properties": {"total": {"type": "number"}}}


def push(person, *documents, **options):
    results = person.api("POST", PUSHES, {"documents": documents, **options})["results"]
    return [result["outcome"] for result in results]


def sql(statement, values=None):
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture
def new(world):
    model = world.model()
    return lambda name, **keys: {"name": name, "description": "Hi.", "model": model, **keys}


def test_agents_may_name_each_other_in_any_order_and_get_one_revision_each(author, new):
    for n, order in enumerate(permutations([("a", "b"), ("b", "ac"), ("c", "c")])):
        documents = [new(f"{x}{n}", sub_agents=[f"{y}{n}" for y in ys]) for x, ys in order]
        author.api("POST", f"{PUSHES}?reason=Why", {"documents": documents})
        assert author.api("GET", f"/agents/b{n}")["sub_agents"] == [f"a{n}", f"c{n}"]
    revisions = Revision.objects.values_list("number", "author", "reason")
    assert list(revisions) == [(1, "author", "Why")] * 18


def test_extractors_may_swap_their_doctypes(admin, new):
    def reading(*doctypes):
        return [
            new(name, category="extractor", extracts={"origin": "o", "doctype": kind}, **CONTRACT)
            for name, kind in zip("ab", doctypes, strict=True)
        ]

    push(admin, *reading("x", "y"))
    assert push(admin, *reading("y", "x")) == ["changed", "changed"]
    assert Revision.objects.count() == 4


def test_a_refusal_or_a_dry_run_saves_nothing(world, author, outsider, member, new):
    world.agent(name="theirs", by=outsider, visibility="public")
    world.agent(name="hidden", by=outsider)
    for status, last, start in [
        (400, new("b", sub_agents=["hidden"]), "documents[1].sub_agents[0]: "),
        (400, new("a"), "documents[1].name: "),
        (400, {"description": "x"}, "documents[1].name: "),
        (403, new("theirs"), "documents[1]: "),
        (409, new("hidden"), "documents[1].name: "),
    ]:
        body = {"documents": [new("a"), last], "force": True}
        assert author.refused(status, "POST", PUSHES, body).startswith(start)
    member.refused(403, "POST", PUSHES, {"documents": []})
    assert push(author, new("a"), dry_run=True) == ["created"]
    assert Agent.objects.count() == Prompt.objects.count() == Revision.objects.count() == 2


def test_a_push_never_undoes_an_edit_that_its_file_has_not_seen(world, admin):
    def pulled():
        return {"desk": admin.send("GET", "/agents/desk/document")["ETag"]}

    def lost(bases, **keys):
        body = {"documents": [{"name": "desk", **keys}], "bases": bases}
        response = admin.send("POST", PUSHES, body)
        if response.status_code == 200:
            return []
        return [each["stored"] for each in response.json()["error"]["differences"]]

    world.agent("Console 1.", name="desk")
    assert lost({}, description="Never pulled.") == ["Console 1."]
    first = pulled()
    assert lost(first, description="Git 1.") == lost(first, description="Git 2.") == []
    assert lost({}, description="By hand.") == []
    assert lost({"desk": "another-installation"}, description="Moved.") == []

    world.edit("desk", description="Console 2.")
    assert lost(first, summary="The prompt is left out.") == []
    assert lost(first, description="Git 3.") == lost({}, description="Git 3.") == ["Console 2."]

    second = pulled()
    assert lost(second, description="Console 2, and more.") == []
    assert lost(first, description="Git 3.") == ["Console 2, and more."]

    assert push(admin, {"name": "desk", "description": "Git 3."}, bases=first, force=True)
    assert lost(first, description="Git 4.") == []


def test_concurrent_edits_of_every_part_leave_no_stale_revision(world, admin, new, mcp_server):
    server = world.server(mcp_server.url)
    Skill.objects.create(name="tone", content="Be warm.", owner=admin.user)
    configs = [admin.api("POST", "/model-configs", {"model": world.model()})["id"] for _ in "ab"]
    push(admin, *map(new, "abc"))
    stale = """
        SELECT name FROM agents_agent agent WHERE agents_definition(id) <> (
            SELECT spec FROM agents_revision WHERE agent_id = agent.id
            ORDER BY number DESC LIMIT 1)"""

    def edit(seed):
        choose = random.Random(seed).choice
        name, skills = choose("abc"), choose([[], [{"name": "tone"}], [{"name": "tone"}]])
        links = {"skills": skills, "sub_agents": [choose("abc")], "tools": [{"server": server}]}
        edits = [
            lambda: world.edit(name, description=f"Edit {seed}."),
            lambda: push(admin, {"name": name, **links}, force=True),
            lambda: admin.api("PATCH", f"/agents/{name}", {"config": choose(configs)}),
            lambda: admin.api("PATCH", f"/model-configs/{choose(configs)}", {"max_tokens": seed}),
            lambda: sql("UPDATE agents_skill SET content = %s", [f"Tone {seed}."]),
            lambda: sql("DELETE FROM agents_toolbinding"),
        ]
        try:
            edits[seed % len(edits)]()
            return sql(stale)
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert not any(pool.map(edit, range(1, 49)))
    assert Revision.objects.filter(through="skill tone").exists()
    assert Revision.objects.filter(through__startswith="model config").exists()
