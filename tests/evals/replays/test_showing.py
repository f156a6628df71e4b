"""What the replayed revision is shown, and what becomes of its calls."""

import json

from agents.runs.models import Approval, Run
from core.accounts.models import User
from tests.support.mcp_server import serve_tools
from tests.support.scripted import ECHO, call, script

PRICES = {"input_usd_per_million": "1000", "output_usd_per_million": "0"}
COUNTS = ("same", "changed", "diverged", "failed", "skipped")


def last_body(world):
    return world.scripted.requests()[-1]["body"]


def offered(world):
    return [tool["function"]["name"] for tool in last_body(world).get("tools", ())]


def test_each_outcome_is_told_apart_and_no_server_is_contacted(replays, world, admin, door):
    requests = []

    def counting(app):
        async def count(scope, receive, send):
            requests.append(scope["type"])
            await app(scope, receive, send)

        return count

    def says(text, tokens=100):
        return {"text": text, "usage": {"input": tokens, "output": 1}}

    def replay(*steps, **keys):
        world.edit(agent, description=script(*steps), **keys)
        replay = replays.run(agent, runs=[run["id"]] * 2)
        (result,) = replay["results"]
        assert [replay[each] for each in COUNTS] == [each == result["outcome"] for each in COUNTS]
        return replay, result

    with serve_tools(wrap=counting) as server:
        notes = {"server": world.server(server.url, name="notes"), "tools": ["remember", "huge"]}
        calls = [["remember", {"fact": "A"}], ["huge", {}]]
        both = {"calls": calls, "usage": {"input": 100, "output": 1}}
        steps = script(both, says("It is noted."))
        agent = world.agent(steps, model=world.model(**PRICES), tools=[notes])
        run = door.run(admin, agent, "Note A.")
        shown = last_body(world)
        requests.clear()

        summary, result = replay(both, says("It is noted."))
        assert (result["outcome"], summary["cost_change_usd"]) == ("same", "0.00")
        assert last_body(world)["tools"] == shown["tools"]
        results = [each["content"] for each in last_body(world)["messages"][-2:]]
        assert results == [each["content"] for each in shown["messages"][-2:]]

        guarded = notes | {"tools": ["remember", "huge", "add"], "approve": ["remember"]}
        summary, result = replay(
            both | {"calls": calls[::-1]}, says("It is kept.", 50), tools=[guarded]
        )
        assert result["outcome"] == "changed" and "notes__add" in offered(world)
        assert [each["text"] for each in result["diff"]] == ["It is ", "noted", "kept", "."]
        costs = [summary[f"cost_{each}_usd"] for each in ("before", "after", "change")]
        assert costs == ["0.20", "0.15", "-0.05"]
        page = admin.browser.get(f"/admin/evals/replay/{summary['id']}/change/").text
        assert "<del>noted</del>" in page and "\N{MINUS SIGN}25.0%" in page

        asked = len(world.scripted.requests())
        summary, result = replay(call("remember", fact="<b>B"), says("It is noted."))
        assert result["outcome"] == "diverged" and len(world.scripted.requests()) == asked + 1
        assert json.loads(result["unrecorded_call"]["arguments"]) == {"fact": "<b>B"}
        assert summary["cost_change_usd"] is None
        page = admin.browser.get(f"/admin/evals/replay/{summary['id']}/change/").text
        assert "&lt;b&gt;B" in page

        unlisted = {"server": world.server(server.url)}
        summary, result = replay(
            says("It is noted."), tools=[notes | {"tools": ["huge"]}, unlisted]
        )
        assert (result["outcome"], offered(world)) == ("same", ["notes__huge"])
        assert result["calls_left_out"][0]["name"] == "notes__remember"
        codes = [note["code"] for note in summary["notes"]]
        assert codes == ["server_not_replayed", "calls_left_out"]

        summary, result = replay({"status": 400})
        assert (result["outcome"], result["reason"]["code"]) == ("failed", "provider_rejected")
        assert replays.only(agent, last=5, revision=1)["outcome"] == "same"
        assert requests == [] and not Approval.objects.exists()
    assert admin.listed("/runs", "id") == [run["id"]]


def test_the_turn_is_as_it_was_but_for_the_revisions_own_parts(
    replays, world, admin, member, door, library
):
    def skill(name, content, load):
        row = {"name": name, "description": "Holiday leave", "content": content}
        admin.api("POST", "/skills", row | {"visibility": "public"})
        return {"name": name, "load": load}

    leave = library.add("leave.txt", "Holiday leave is twenty-eight days.", "/hr")
    child = world.agent(script({"text": "The child says so."}), visibility="public")
    skills = [skill("old", "Be stern.", "match"), skill("manual", "Page one.", "on_request")]
    keys = {"scopes": ["/hr"], "retrieval": {"mode": "both"}, "sub_agents": [child]}
    agent = world.agent("First prompt.", visibility="public", skills=skills, **keys)
    calls = [["search", {"query": "leave"}], [child, {"question": "So?"}]]
    first = door.run(member, agent, script({"calls": calls}, {"text": "Hello."}))
    calls.append(["read_skill", {"name": "manual"}])
    question = f"How much holiday leave? {script({'calls': calls}, ECHO)}"
    messages = [{"role": "system", "content": "Be formal."}, {"role": "user", "content": question}]
    body = {"model": agent, "messages": messages}
    run = door.post(member, body, conversation=first["conversation"]).headers["X-Run-Id"]
    shown = last_body(world)
    assert "Be stern." in json.dumps(shown)

    door.run(member, agent, "A later turn.", first["conversation"])
    admin.api("DELETE", f"/documents/{leave['id']}")
    User.objects.filter(id=member.user.id).update(full_name="Renamed", timezone="Asia/Tokyo")
    skills[0] = skill("new", "Be kind.", "match")
    world.edit(agent, description="Second prompt.", skills=skills, settings={"temperature": 0.5})
    admin.api("PATCH", "/skills/manual", {"content": "Page two."})
    asked = len(world.scripted.requests())
    result = replays.only(agent, runs=[run])

    def comparable(body):
        *earlier, last = body["messages"][:-4]
        return json.dumps(
            [earlier, last, body["tools"], [m["content"] for m in body["messages"][-3:]]]
        )

    expected = comparable(shown)
    changes = {"First": "Second", '\\"old\\"': '\\"new\\"', "stern": "kind", "Page one": "Page two"}
    for old, new in changes.items():
        expected = expected.replace(old, new)
    assert comparable(last_body(world)) == expected and last_body(world)["temperature"] == 0.5
    assert result["outcome"] == "changed" and "twenty-eight" in result["after"]
    assert len(world.scripted.requests()) == asked + 2
    assert not Run.objects.filter(mode="replay").exclude(parent=None).exists()

    world.edit(agent, skills=[], sub_agents=[], retrieval={"mode": "off"})
    summary = replays.run(agent, last=1)
    roles = [message["role"] for message in last_body(world)["messages"]]
    assert roles == ["system", "user", "assistant", "user", "assistant", "user"]
    assert (offered(world), summary["notes"][0]["code"]) == ([], "retrieval_not_replayed")
