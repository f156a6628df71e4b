import pytest

from providers import gateway
from tests.support.scripted import call, script
from tests.support.web import note_codes


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(gateway, "FIRST_PAUSE_SECONDS", 0)


def asked(scripted):
    return [request["body"]["model"] for request in scripted.requests()]


def test_the_first_fallback_that_works_answers(world, door, admin, scripted):
    spares = [world.model("off", enabled=False), world.model("fail-401", "openai")]
    spares.append(world.model("spare", "anthropic"))
    agent = world.agent(
        model=world.model("fail-500"), fallbacks=spares, settings={"extra": {"seed": 7}}
    )
    run = door.run(admin, agent, "hello")
    assert (run["text"], run["model"], note_codes(run)) == ("ok", "spare", ["fallback"] * 2)
    assert f"{spares[2]} took over from {spares[1]}" in run["notes"][1]["message"]
    assert asked(scripted) == ["fail-500"] * 3 + ["fail-401", "spare"]
    assert ["seed" in each["body"] for each in scripted.requests()] == [True] * 3 + [False] * 2


def test_another_vendor_takes_over_after_a_tool_call(world, door, admin, scripted):
    steps = script(
        call("scout", question="hi") | {"reasoning": "hm"},
        {"status": 401, "times": 1, "echo": True},
    )
    agent = world.agent(
        model=world.model("own", "anthropic"),
        # Each request fails the first time that it is sent, so it takes two of these.
        fallbacks=[world.model("spare", "openai"), world.model("spare", "openai")],
        sub_agents=[world.agent(name="scout")],
    )
    run = door.run(admin, agent, steps)
    assert (run["status"], run["model"], run["text"]) == ("succeeded", "spare", "ok")
    assert asked(scripted) == ["own", "plain", "own", "spare", "spare"]


def test_nothing_takes_over_once_a_word_is_said(world, door, admin, scripted):
    agent = world.agent(fallbacks=[world.model("spare")])
    run = door.run(admin, agent, script({"words": 6, "cut": True}))
    assert (run["status"], run["model"], asked(scripted)) == ("failed", "plain", ["plain"])


def test_when_all_fail_the_last_error_is_the_answer(world, door, admin):
    agent = world.agent(model=world.model("fail-quota"), fallbacks=[world.model("fail-401")])
    assert door.chat(admin, agent, "hello").status_code == 424


def test_fallbacks_are_part_of_a_revision(world, admin):
    spare = world.model("spare")
    agent = world.agent(fallbacks=[spare])
    (model_id,) = [
        m["id"] for m in admin.api("GET", "/models")["results"] if m["api_name"] == "spare"
    ]
    assert "agent's fallback" in admin.refused(409, "DELETE", f"/models/{model_id}")
    admin.api("PATCH", f"/models/{model_id}", {"api_name": "spare2"})
    assert world.edit(agent, fallbacks=[])["revision"] == 3
    admin.api("POST", f"/agents/{agent}/rollback", {"revision": 2})
    assert admin.api("GET", f"/agents/{agent}/document")["fallbacks"] == [f"{spare}2"]


def test_a_bad_list_is_refused_by_its_place(world, admin):
    agent, spare = world.agent(), world.model("spare")
    for names, problem in [
        ([spare, "no:such"], "fallbacks[1]: There is no model"),
        ([spare, spare], "listed twice"),
        ([world.model("vectors", row={"kind": "embedding"})], "not a chat model"),
        ([spare] * 6, "may have 5"),
    ]:
        path = f"/agents/{agent}/document"
        assert problem in admin.refused(400, "PUT", path, {"fallbacks": names})
