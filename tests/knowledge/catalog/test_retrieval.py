import json
from dataclasses import replace

import pytest
from django.utils.html import escape

from agents.runs.models import Run
from core.errors import Invalid
from core.jobs.models import Job
from knowledge.catalog.access import scope_for
from knowledge.catalog.models import LoggedQuery, TextVector
from knowledge.catalog.operations import OPERATIONS
from knowledge.catalog.retrieval import searching
from knowledge.catalog.retrieval.tasks import resume_embedding
from knowledge.catalog.scope import Use
from knowledge.search import embedder
from knowledge.search.services import choose_embedding_model
from providers.budget import RunBudget
from providers.models import LanguageModel
from tests.support.queries import add_rows, grant, predicate
from tests.support.records import (
    NOTES,
    ask,
    claim,
    faults,
    ids,
    open_kitchen,
    put,
    save,
    search,
    upload_notes,
)
from tests.support.scripted import call, script
from tests.support.web import note_codes

SOHO = [
    ("till", "the till is slow", "soho"),
    ("warm", "fridge warm again", "soho"),
    ("door", "the door of a fridge sticks", "soho"),
]


@pytest.fixture
def source(embedding_model, admin, member):
    source = open_kitchen(admin)
    grant(admin, source, member, ["london"])
    return source


def add_notes(source, notes):
    add_rows(source, "notes", [(*note, None) for note in notes])


def recall(text, write):
    return search(text, "memory", "claims", afterWrite=write["writeReceipt"]["watermark"])


def answer_with(model, status=None):
    name = f"fail-{status}" if status else "embed"
    LanguageModel.objects.filter(id=model.id).update(api_name=name)
    embedder._outages.clear()


def test_filters_and_scope_choose_the_candidates(source, admin, member, run_jobs):
    nearer = [(f"n{n:03}", "fridge warm" + "!" * n, "leeds") for n in range(150)]
    add_notes(source, [*SOHO, *nearer, ("blank", " ", "soho"), ("none", None, "soho")])
    run_jobs()

    answer = ask(member, search("fridge warm", take=2))
    assert answer["previewRows"][0] == {
        "id": "warm",
        "body": "fridge warm again",
        "venueId": "soho",
        "rank": 1,
        "retrievalSignals": ["semantic"],
        "taint": "untrusted_evidence",
    }
    assert (ids(answer), answer["hasMore"]) == (["warm", "door"], True)
    said = {"semantics": "approximate", "embeddingSpec": "body@2", "pendingRows": 0}
    assert answer["retrieval"].items() >= said.items()
    assert "embeddingSpec: body@2" in LoggedQuery.objects.get().notes
    assert ids(ask(admin, search("fridge warm", take=2))) == ["n000", "n001"]
    only_soho = search("fridge warm", where=predicate("venue.name", "eq", value="=Soho"))
    assert ids(ask(admin, only_soho)) == ["warm", "door", "till"]
    assert ids(ask(member, search("fridge", where=predicate("notes.id", "isNull")))) == []

    (hidden,) = ask(member, search("rent", using="remarks"))["errors"]
    assert (hidden["code"], hidden["alternatives"]) == ("unknown_embedding", ["body"])
    again = member.api("POST", "/sources/ops/run_receipt", {"receipt": answer["executionReceipt"]})
    assert (again["previewRows"], again["retrieval"]) == (
        answer["previewRows"],
        answer["retrieval"],
    )


@pytest.mark.full
def test_an_agent_recalls_its_write_and_the_run_notes_what_was_missed(source, world, door, member):
    write = put(member, claim("a"))
    add_notes(source, SOHO)
    asks = [call("run_query", query=each) for each in (search("fridge"), recall("fridge", write))]
    steps = script(*asks, {"text": "Done."})
    agent = world.agent(steps, catalog=[{"source": "ops"}], visibility="public")

    run = door.run(member, agent, "Go.")

    results = [step.result for step in Run.objects.get().steps if step.kind == "tool"]
    assert [ids(json.loads(result)) for result in results] == [[], ["a"]]
    assert note_codes(run) == ["rows_not_embedded"]

    budget = RunBudget(steps=1)
    scope = replace(scope_for(member.caller, "ops"), use=Use(model_budget=budget))
    OPERATIONS["run_query"].perform(scope, {"query": search("three short words")})
    assert budget.spent.input_tokens == 3


def test_vectors_follow_uploads_and_a_long_text_is_found_by_its_end(source, admin, run_jobs):
    add_notes(source, SOHO)
    assert ask(admin, search("fridge"))["retrieval"]["pendingRows"] == 3
    run_jobs()
    before = ask(admin, search("fridge"))["retrieval"]["indexWatermark"]

    long = "All was well. " * 60 + "Mice. " * 100
    upload_notes(admin, source, SOHO[0], ("long", long, "soho"), replace=True)
    waiting = ask(admin, search("mice"))
    assert (ids(waiting), waiting["retrieval"]["pendingRows"]) == (["till"], 1)
    run_jobs()

    found = ask(admin, search("mice"))
    assert (ids(found), found["retrieval"]["pendingRows"]) == (["long", "till"], 0)
    assert found["retrieval"]["indexWatermark"] != before
    assert TextVector.objects.filter(passage=0).count() == 2 < TextVector.objects.count()
    admin.api("DELETE", "/sources/ops")
    assert not TextVector.objects.exists()


def test_a_spec_that_changes_takes_a_higher_version(source, admin, run_jobs):
    def notes(columns=NOTES["fields"], **spec):
        return NOTES | {"fields": columns, "embeddings": [NOTES["embeddings"][0] | spec]}

    add_rows(source, "notes", [("a", "fridge", "soho", "rent"), ("b", "rent day", "soho", "ice")])
    run_jobs()
    for spec in ({"fields": ["remark"]}, {"version": 1}):
        with pytest.raises(Invalid, match=r"embeddings\[0\].version: body@2"):
            save(admin, notes(**spec))
    with pytest.raises(Invalid, match="marks its rows"):
        save(admin, notes([*NOTES["fields"], {"name": "rank", "kind": "integer"}]))

    id, body, *rest = NOTES["fields"]
    renamed = [id, body | {"name": "text", "was": "body"}, *rest]
    save(admin, notes(renamed, fields=["text"]))
    assert ids(ask(admin, search("rent"))) == ["b", "a"]

    save(admin, notes(renamed, fields=["remark"], version=3))
    run_jobs()
    answer = ask(admin, search("rent"))
    assert (ids(answer), answer["retrieval"]["embeddingSpec"]) == (["a", "b"], "body@3")


def test_a_new_model_takes_over_only_with_every_row(source, admin, embedding_model, run_jobs):
    add_notes(source, SOHO)
    run_jobs()
    wider = LanguageModel.objects.create(
        provider=embedding_model.provider, api_name="embed-96", kind="embedding"
    )

    choose_embedding_model(admin.caller, wider)
    during = ask(admin, search("fridge warm"))
    run_jobs()
    after = ask(admin, search("fridge warm"))

    assert ids(during) == ids(after) == ["warm", "door", "till"]
    assert during["retrieval"]["indexWatermark"] != after["retrieval"]["indexWatermark"]
    assert {vector.space.dimensions for vector in TextVector.objects.all()} == {96}


def test_after_write_sees_the_write_with_no_worker(source, member):
    put(member, claim("till", "The till is slow"), key="earlier")
    write = put(member, claim("ice", "Something froze", limitations=["compressor unchecked"]))

    assert ids(ask(member, search("compressor", "memory", "claims"))) == []
    assert ids(ask(member, recall("compressor", write))) == ["ice", "till"]

    changed = put(member, claim("till", "compressor"), key="later", mode="replace")
    assert ids(ask(member, recall("compressor", changed))) == ["till", "ice"]


def test_after_write_times_out_in_a_structured_way_and_embedding_resumes(
    source, member, embedding_model, run_jobs, monkeypatch
):
    monkeypatch.setattr(searching, "AFTER_WRITE_SECONDS", 0.3)
    write = put(member, claim("a"))
    answer_with(embedding_model, 503)

    late = ask(member, recall("fridge", write))
    assert (late["status"], faults(late)) == ("timeout", [("after_write_timeout", "/afterWrite")])
    assert LoggedQuery.objects.get().errors[0]["code"] == "after_write_timeout"

    answer_with(embedding_model, 401)
    run_jobs()
    resume_embedding()
    assert [job.status for job in Job.objects.all()] == ["failed"]
    answer_with(embedding_model)
    resume_embedding()
    run_jobs()
    assert ids(ask(member, search("fridge", "memory", "claims"))) == ["a"]


def test_after_write_waits_for_earlier_rows_alone(source, member, run_jobs, monkeypatch):
    first = put(member, claim("first"))
    add_rows(
        source, "memory", [(str(n), str(n), None, None, "soho", *[None] * 3) for n in range(101)]
    )
    second = put(member, claim("second", "Mice"), key="second")

    assert ids(ask(member, recall("fridge", first))) == ["first"]
    with monkeypatch.context() as patch:
        patch.setattr(searching, "AFTER_WRITE_SECONDS", 0.5)
        assert ask(member, recall("mice", second))["status"] == "timeout"
    run_jobs()
    assert "second" in ids(ask(member, recall("mice", second)))


@pytest.mark.full
def test_editors_see_progress_and_try_a_search(source, admin, author, embedding_model, run_jobs):
    page = f"/admin/catalog/source/{source.pk}"
    grant(admin, source, author, ["london"])
    add_notes(source, SOHO)
    answer_with(embedding_model, 401)
    run_jobs()

    body, *_ = admin.api("GET", "/sources/ops/embeddings")["results"]
    assert (body["name"], body["version"], body["rows"], body["embedded"]) == ("body", 2, 3, 0)
    assert escape(body["error"]["message"]) in admin.browser.get(f"{page}/change/").text
    author.refused(403, "GET", "/sources/ops/embeddings")
    assert "remarks@1" not in author.browser.get(f"{page}/change/").text

    answer_with(embedding_model)
    resume_embedding()
    run_jobs()
    assert "3 of 3 rows embedded" in admin.browser.get(f"{page}/change/").text
    form = {"dataset": "notes", "using": "body", "text": "fridge warm"}
    found = admin.browser.post(f"{page}/try-search/", form, follow=True).text
    assert found.index("fridge warm again") < found.index("the till is slow")
