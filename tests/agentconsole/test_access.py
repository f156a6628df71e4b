"""Who can reach this: each answer is held to what the doors let everyone do."""

import pytest

from agentconsole.access import views
from agents.models import Agent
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


def test_many_agents_give_the_first_reasons_and_a_count(world, people, admin, author, outsider):
    admin.api("POST", "/servers", {"name": "sums", "url": "https://sums.test", "enabled": False})
    model, tools = world.model(), [{"server": "sums"}]
    sharing = [("private", None), ("private", "meridian"), ("org", "meridian"), ("public", None)]
    for n, (visibility, organization) in enumerate(sharing * 3):
        keys = {"visibility": visibility, "organization": organization, "tools": tools}
        owner = outsider if n >= 8 and not organization else author
        world.agent(name=f"agent-{n:02}", by=owner, model=model, **keys)

    answer = {each["user"]: each for each in admin.api("GET", "/access?tool=sums.add")["people"]}
    for person in people:
        names = Agent.objects.shared_with(person.caller)
        expected = [f"May use the agent {name}, which has it." for name in names]
        found = answer[person.user.username]
        reasons = [each["message"] for each in found["reasons"] if each["code"] == "agent"]
        room = 10 - person.caller.is_staff  # whose first reason is that they may bind it
        assert (reasons, found["more_reasons"]) == (expected[:room], len(expected[room:]))
    assert answer["admin"]["more_reasons"] == 3


def test_only_the_revision_that_callers_get_counts(world, admin, member, said):
    agent = world.agent(visibility="public", scopes=["/hr"])
    admin.api("POST", f"/agents/{agent}/publish", {"revision": 1})
    world.edit(agent, scopes=["/pay"])
    assert "member" in said("folder=/hr") and "member" not in said("folder=/pay")
    world.edit(agent, retrieval={"mode": "off"})
    admin.api("POST", f"/agents/{agent}/publish", {"revision": 3})
    assert "member" not in said("folder=/hr") | said("folder=/pay")


def test_the_people_are_paged(world, admin, member, monkeypatch):
    monkeypatch.setattr(views, "PEOPLE_ON_A_PAGE", 1)
    agent = world.agent(visibility="public")
    first = admin.browser.get(f"/admin/access/?agent={agent}")
    assert f"?agent={agent}&amp;page=2" in first.text and "1 of 2" in words(first)
    second = words(admin.browser.get(f"/admin/access/?agent={agent}&page=2"))
    assert "2 accounts can reach" in second and "It is public." in second
    assert "Is an admin." in words(first) and "Is an admin." not in second
