"""Runs under a contract, through the OpenAI route."""

import json

from agents.runs.models import Run
from tests.support.scripted import call, script

VERDICT = {
    "properties": {"why": {"type": "string"}, "fit": {"type": "boolean"}},
    "required": ["fit"],
}
GOOD, BAD = '{"why": "größer", "fit": true}', '{"fit": "perhaps"}'


def mends(world, **keys):
    """An agent whose model answers a correction, which holds no script, as its prompt says."""
    return world.agent(script({"text": GOOD}), **VERDICT, **keys)


def test_a_fenced_answer_after_a_call_is_all_that_the_caller_gets(world, door, admin, mcp_server):
    agent = world.agent(tools=[{"server": world.server(mcp_server.url)}], **VERDICT)
    fenced = 'Here it is:\n```json\n{"why": null,\n "fit": true}\n```'
    asked = script({"text": "Adding.", **call("add", a=1, b=2)}, {"text": fenced})
    response = door.chat(admin, agent, asked)
    run = admin.api("GET", f"/runs/{response.headers['X-Run-Id']}")
    assert response.json()["choices"][0]["message"]["content"] == run["text"] == '{"fit": true}'
    assert (run["output"], run["called_tools"]) == ({"fit": True}, ["add"])
    assert door.run(admin, world.agent(), script({"text": GOOD}))["output"] is None


def test_a_repair_is_stored_and_neither_streamed_nor_replayed(world, door, admin, scripted):
    agent = mends(world)
    messages = [{"role": "user", "content": script({"text": BAD})}]
    chunks = door.client(admin).chat.completions.create(model=agent, messages=messages, stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == GOOD
    run = admin.api("GET", f"/runs/{Run.objects.get().id}")
    assert (run["text"], list(run["output"])) == (GOOD, ["why", "fit"])
    problem = "$.fit: 'perhaps' is not of type 'boolean'"
    assert [step["problems"] for step in run["steps"]] == [[problem], []]
    system, *_, correction = scripted.requests()[-1]["body"]["messages"]
    assert json.dumps(VERDICT["properties"]) in system["content"]
    assert problem in correction["content"]

    door.run(admin, agent, "again", run["conversation"])
    earlier = scripted.requests()[-1]["body"]["messages"]
    assert [m["content"] for m in earlier if m["role"] == "assistant"] == [GOOD]


def test_an_answer_that_stays_bad_or_is_cut_fails_the_run(world, door, admin, scripted):
    agent = world.agent(script({"text": BAD}), **VERDICT)
    for stream in (False, True):
        response = door.chat(admin, agent, "well?", stream=stream)
        assert response.status_code == 502 and b"perhaps" not in response.read()
        assert response.json()["error"]["code"] == "invalid_output"
        assert "$.fit" in response.json()["error"]["message"]
    assert len(scripted.requests()) == 2 * 3
    run = admin.api("GET", f"/runs/{response.headers['X-Run-Id']}")
    assert (run["status"], run["text"], run["output"]) == ("failed", "", None)
    cut = door.chat(admin, agent, script({"text": '{"fit', "stop": "max_tokens"}))
    assert (cut.status_code, cut.json()["error"]["code"]) == (502, "max_tokens")
