import pytest

from agents.runs.models import Run
from core.errors import Invalid
from core.jobs import enqueue
from core.tracing.langfuse import Item
from evals.datasets.items import case_of
from evals.datasets.jobs import send_scores
from evals.models import Case, Suite
from evals.suites.services import columns_of
from tests.support.console import words
from tests.support.langfuse import PUBLIC_KEY, SECRET_KEY, FakeLangfuse
from tests.support.mcp_server import serve
from tests.support.scripted import script

DATASET = "desk/gold ?#&% é"
REFRESH = ("POST", "/suites/gold/refresh")


@pytest.fixture
def langfuse(world, admin, author):
    agent = world.agent(script({"text": "It is 4."}), by=author)
    author.api("POST", "/suites", {"name": "gold", "agent": agent, "dataset": DATASET})
    assert "Only Langfuse has" in author.refused(409, *REFRESH)
    with serve(fake := FakeLangfuse(DATASET)) as served:
        row = {"kind": "langfuse", "url": served.url.removesuffix("/mcp"), "public_key": PUBLIC_KEY}
        admin.api("POST", "/trace-backends", {"name": "fuse"} | row)
        admin.api("PUT", "/trace-backends/fuse/key", {"api_key": SECRET_KEY})
        assert "shares its datasets" in admin.refused(409, *REFRESH)
        admin.api("PATCH", "/trace-backends/fuse", {"share_datasets": True})
        yield fake
        fake.traces.bodies("")  # waits for the spans that are on their way


def test_a_refresh_follows_the_items_and_a_bad_one_loses_nothing(langfuse, admin, author, outsider):
    author.api("POST", "/suites/gold/cases", [{"input": "Mine"}])
    for n in range(102):
        langfuse.put(f"i/{n}", f"Q{n}", status="ARCHIVED" if n == 5 else "ACTIVE")
    assert author.api(*REFRESH) == {"added": 101, "changed": 0, "removed": 0}
    before = dict(Case.objects.values_list("id", "input"))
    assert list(before.values())[:3] == ["Mine", "Q0", "Q1"]

    langfuse.put("i/0", "Edited")
    langfuse.put("i/1", "Q1", status="ARCHIVED")
    langfuse.put("bad", None)
    assert "item bad cannot be a case" in author.refused(400, *REFRESH)
    assert dict(Case.objects.values_list("id", "input")) == before
    del langfuse.items["bad"]
    button = f"/admin/evals/suite/{Suite.objects.get().id}/refresh/"
    page = words(author.browser.post(button, follow=True))
    assert "0 added, 1 changed, 1 removed" in page and "100 cases come from" in page
    assert before[Case.objects.get(input="Edited").id] == "Q0"

    document = author.api("GET", "/suites/gold/document")
    assert document["cases"] == [{"input": "Mine"}]
    author.api("POST", "/suite-pushes", {"suites": [document | {"cases": []}], "force": True})
    assert author.api(*REFRESH) == {"added": 0, "changed": 0, "removed": 0}

    outsider.refused(404, *REFRESH)
    author.api("PATCH", "/suites/gold", {"dataset": "desk"})
    assert "no dataset “desk”" in author.refused(409, *REFRESH)
    other = {"name": "p", "kind": "phoenix", "url": "http://127.0.0.1", "share_datasets": True}
    assert "no datasets" in admin.refused(400, "POST", "/trace-backends", other)


def test_scores_go_back_once_and_never_fail_the_run(langfuse, author, run_jobs):
    def run():
        started = author.api("POST", "/suites/gold/runs", {})
        run_jobs()
        return author.api("GET", f"/eval-runs/{started['id']}")

    langfuse.put("sum", {"question": "2+2?"}, {"answer": 4, "tools": []})
    langfuse.put("open", "Hello")
    langfuse.failing = {"dataset-items": 503}
    failed = run()
    assert failed["error"]["code"] == "backend_failed" and SECRET_KEY not in str(failed)

    langfuse.failing = {"scores": 503}
    finished = run()
    assert (finished["status"], finished["scores"]["answer"]["mean"]) == ("finished", 1)
    page = author.browser.get(f"/admin/evals/suite/{Suite.objects.get().id}/change/")
    assert "have not been sent back" in words(page)
    langfuse.failing = {}
    run_jobs(delayed=True)
    enqueue(send_scores, None, eval_run_id=finished["id"])
    assert run_jobs() == 1

    spans = langfuse.traces.spans()
    items = {span.id: span for span in spans if "langfuse.experiment.id" in span.attributes}
    named = {span.attributes["langfuse.experiment.item.id"]: span for span in items.values()}
    assert (len(items), set(named)) == (2, {"sum", "open"})
    item = named["sum"]
    assert item.attributes["langfuse.experiment.dataset.id"] == "d1"
    assert item.attributes["langfuse.experiment.item.root_observation_id"] == item.id
    assert Run.objects.get(id=item.attributes["agentconsole.run.id"]).trace_id == item.trace
    assert next(span for span in spans if span.id == item.parent).name.startswith("invoke_agent")
    scores = [score for score in langfuse.scores.values() if score["observationId"] == item.id]
    assert sorted((s["name"], s["value"], s["traceId"]) for s in scores) == [
        (name, 1, item.trace) for name in ("agents", "answer", "tools")
    ]
    assert len(langfuse.scores) == 5  # the open question's answer was not scored
    assert "It is 4" not in f"{spans}" and "comment" not in f"{langfuse.scores}"


def test_items_are_read_as_people_write_them():
    def read(input, expected=None):
        case = columns_of(case_of(Item(id="1", status="", input=input, expectedOutput=expected)))
        return case["input"], case["expected"]

    chat = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Hi"}]
    reply = {"role": "assistant", "content": "Hello"}
    assert read({"messages": chat}, reply) == (
        [{"role": "user", "text": "Hi"}],
        {"answer": "Hello"},
    )
    assert read({"a": 1, "b": "é"}, 0) == ('{"a": 1, "b": "é"}', {"answer": "0"})
    assert read("Q\x00", {"capital": "Rome"})[1] == {"answer": "Rome"}
    assert read("Q", {"answer": None, "tools": ["t"]}) == ("Q", {"tools": ["t"]})
    with pytest.raises(Invalid, match="regex"):
        read("Q", {"regex": "("})
