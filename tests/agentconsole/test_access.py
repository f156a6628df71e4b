"""Who can reach this: each answer is held to what the doors let everyone do."""

import pytest

from tests.support.cast import Person
from tests.support.console import words
from tests.support.scripted import ECHO, call, script


@pytest.fixture
def people(admin, author, outsider, member):
    return [admin, author, outsider, member, Person("loner", "member")]


@pytest.fixture
def said(admin):
    def ask(query):
        answer = admin.api("GET", f"/access?{query}")["people"]
        return {each["user"]: [why["code"] for why in each["reasons"]] for each in answer}

    return ask


def those(people, can):
    return {person.user.username for person in people if can(person)}


def run_of(door, person, agent, text="Hi"):
    response = door.chat(person, agent, text)
    assert response.status_code in (200, 404), response.text
    return person.api("GET", f"/runs/{response.headers['X-Run-Id']}") if response.is_success else {}


def flow_run_of(studio, person, flow):
    started = person.send("POST", f"/workflows/{flow}/runs", {})
    assert started.status_code in (202, 404), started.content
    return studio.of(person).settled(started.json()) if started.status_code == 202 else {}


def test_an_agent(world, door, people, author, said):
    agent = world.agent(by=author)
    for keys, reasons in [
        ({}, {"author": ["owner"]}),
        ({"organization": "meridian"}, {"author": ["owner", "editor"]}),
        ({"visibility": "org"}, {"member": ["organization"]}),
        ({"visibility": "public"}, {"loner": ["public"]}),
    ]:
        world.edit(agent, by=author, **keys)
        answer = said(f"agent={agent}")
        assert set(answer) == those(people, lambda p: door.chat(p, agent, "Hi").is_success)
        assert answer.items() >= reasons.items()
    world.admin.api("PATCH", "/users/loner", {"is_active": False})
    assert "loner" not in said(f"agent={agent}")


def test_a_folder(world, door, people, admin, outsider, library, studio, said):
    document = library.add("leave.txt", "Staff get twenty-eight days of leave.", "/hr/leave")
    agent = world.agent(by=outsider, scopes=["/hr"], visibility="public")
    flows = []

    def gets_it(person):
        return (
            person.send("GET", f"/documents/{document['id']}").status_code == 200
            or run_of(door, person, agent, "days of leave").get("citations")
            or any("twenty-eight" in str(flow_run_of(studio, person, flow)) for flow in flows)
        )

    def agreed():
        answer = said("folder=hr/leave/")
        assert set(answer) == those(people, gets_it)
        return answer

    assert agreed()["loner"] == ["agent"]
    admin.api("PUT", "/folders", {"path": "/hr", "readers": ["meridian"]})
    assert agreed() == {"admin": ["admin"], "author": ["author"]}  # the agent's owner is shut out
    step = {"id": "find", "search": "days of leave", "scopes": ["/hr"]}
    flows.append(studio.save(step, organization="meridian", output="{{ steps.find.result }}"))
    assert agreed()["member"] == ["workflow"]


def test_a_tool(world, door, people, admin, outsider, mcp_server, studio, said):
    server = world.server(mcp_server.url, "sums", organizations=["meridian"])
    adding = script(call("add", a=1, b=2), ECHO)
    agent = world.agent(adding, visibility="public", tools=[{"server": server, "tools": ["add"]}])
    flows = []

    def calls_it(person):
        runs = (run_of(door, person, name) for name in (agent, f"{agent}@1"))
        return (
            person.send("GET", f"/servers/{server}").status_code == 200
            or any(run.get("called_tools") == ["add"] for run in runs)
            or any(flow_run_of(studio, person, f).get("status") == "succeeded" for f in flows)
        )

    def agreed():
        answer = said("tool=sums.add")
        assert set(answer) == those(people, calls_it)
        return answer

    assert agreed()["loner"] == ["agent"]
    assert said("tool=sums.divide") == {"admin": ["admin"], "author": ["binds"]}
    world.edit(agent, tools=[], organization="elsewhere")
    assert agreed()["outsider"] == ["revision"]
    inner = studio.save(step := {"id": "add", "tool": "sums.add", "input": {"a": 1, "b": 2}})
    flows += [inner, studio.save({"id": "nested", "workflow": inner}, organization="meridian")]
    assert "member" not in agreed()
    studio.save(step, name=inner, organization="meridian")
    assert agreed()["member"] == ["workflow"]


def test_only_admins_ask_and_are_told_what_is_wrong(world, admin, author):
    agent = world.agent(visibility="public")
    author.refused(403, "GET", f"/access?agent={agent}")
    assert author.browser.get("/admin/access/").status_code == 403
    for status, query in [(400, ""), (400, "agent=a&folder=b"), (400, "tool=a"), (404, "tool=a.b")]:
        admin.refused(status, "GET", f"/access?{query}")
    page = words(admin.browser.get(f"/admin/access/?agent={agent}"))
    assert "2 accounts can reach" in page and "It is public." in page
    assert "There is no agent" in words(admin.browser.get("/admin/access/?agent=nobody"))
