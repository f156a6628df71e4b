"""The embedding model: its default, its outages, and changing it."""

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from core.jobs.models import Job
from knowledge.models import Version
from knowledge.search import embedder, tasks
from knowledge.search.embedding import active_window, embed_version
from knowledge.search.models import Space, Vector
from providers import gateway, local
from providers.calls import Connection
from providers.models import LanguageModel, Provider
from tests.support.console import words

LEAVE = "Staff get twenty-eight days of annual leave."
PAGE = "/admin/search/space/"


@pytest.fixture
def choose(admin):
    return lambda model: admin.send("PUT", "/embedding-model", {"model": str(model)})


def rename(model, api_name):
    """The scripted model behaves as its name says."""
    LanguageModel.objects.filter(api_name=model).update(api_name=api_name)
    embedder._outages.clear()


def codes(notes):
    return [note["code"] for note in notes]


def test_with_no_set_up_the_local_model_finds_by_meaning(library, admin, search):
    Space.objects.all().delete()
    Provider.objects.update(name="built-in")
    library.add("leave.txt", LEAVE, "/")
    library.add("bolts.txt", "Tighten the bolts in a star pattern.", "/")
    answer = search("How long is my vacation?")
    assert [hit["source"] for hit in answer["results"]] == ["leave.txt", "bolts.txt"]
    assert answer["notes"] == [] and active_window().tokenizer_file.exists()
    active = admin.api("GET", "/embedding-model")["active"]
    assert (active["model"], active["dimensions"]) == ("built-in-2:Xenova/all-MiniLM-L6-v2", 384)


def test_an_outage_leaves_words_and_is_made_up_for(library, search, scripted, monkeypatch):
    monkeypatch.setattr(gateway, "FIRST_PAUSE_SECONDS", 0)
    library.add("bolts.txt", "Tighten the bolts.", "/")
    rename("embed", "fail-503")
    document = library.add("leave.txt", LEAVE, "/")
    assert (document["status"], codes(document["warnings"])) == ("ready", ["not_embedded"])
    asked, answer = len(scripted.requests()), search("leave")
    assert [(hit["source"], hit["distance"]) for hit in answer["results"]] == [("leave.txt", None)]
    assert codes(answer["notes"]) == ["words_only"] and len(scripted.requests()) == asked

    Job.objects.all().delete()  # as if it had run out of attempts
    tasks.tend_index()
    assert not Job.objects.exists()
    rename("fail-503", "embed")
    tasks.tend_index()
    assert library.settled(document)["warnings"] == []
    answer = search("leave")
    assert answer["results"][0]["distance"] < 1 and answer["notes"] == []


def test_every_chunk_is_looked_at_only_after_catching_up_has_failed(library, run_jobs):
    library.add("leave.txt", LEAVE, "/")
    Vector.objects.all().delete()  # with no warning, as when another model took over meanwhile
    with CaptureQueriesContext(connection) as queries:
        tasks.tend_index()
    assert not [query for query in queries if "knowledge_chunk" in query["sql"]]

    with transaction.atomic():
        tasks.catch_up_soon()
        Job.objects.unfinished().update(status="failed", finished_at=timezone.now())
    tasks.tend_index()
    run_jobs()
    assert Vector.objects.exists()


def test_a_width_that_is_not_the_declared_one_is_never_stored(library, world, choose):
    LanguageModel.objects.update(dimensions=384)
    (warning,) = library.add("leave.txt", LEAVE, "/")["warnings"]
    assert "64 dimensions, but its row says 384" in warning["message"]
    assert not Vector.objects.exists()
    refusal = choose(world.model("embed-768", row={"kind": "embedding", "dimensions": 512}))
    assert (refusal.status_code, refusal.json()["error"]["code"]) == (400, "wrong_dimensions")


def test_embedding_is_batched_and_goes_on_where_it_stopped(library, scripted):
    library.add("rules.md", "".join(f"# Rule {n}\n\nText {n}.\n\n" for n in range(70)), "/")
    assert [len(each["body"]["input"]) for each in scripted.requests()] == [32, 32, 6]
    Vector.objects.filter(chunk__position__gte=65).delete()
    reports = []
    for _ in range(2):
        assert embed_version(Version.objects.get().id, lambda *done: reports.append(done)) == []
    assert reports == [(5, 5)] and Vector.objects.count() == 70


def test_long_texts_make_smaller_batches():
    server = Connection("acme", "openai-compatible", "http://127.0.0.1:9")
    batches = gateway.embedding_batches(server, ["x" * 40_000, "x" * 16_000, "x" * 16_000, "x"])
    assert list(batches) == [slice(0, 1), slice(1, 3), slice(3, 4)]


def test_the_old_model_serves_until_the_new_has_everything(
    library, admin, world, choose, search, sources, scripted
):
    library.add("old.txt", LEAVE, "/")
    library.upload("during.txt", "Tighten the bolts.", "/")
    wider = world.model("embed-768", row={"kind": "embedding"})
    response = choose(wider)
    assert (response.status_code, response.json()["next"]["embedded"]) == (202, 0)
    assert search("leave")["notes"] == [] and scripted.requests()[-1]["body"]["model"] == "embed"

    library.add("new.txt", "Badges are worn on site.", "/")
    active = {"model": wider, "dimensions": 768, "embedded": 3, "chunks": 3, "error": None}
    assert admin.api("GET", "/embedding-model") == {"active": active, "next": None}
    assert [len(vector.embedding) for vector in Vector.objects.all()] == [768] * 3
    firsts = [sources(query)[0] for query in ("leave", "bolts", "badges")]
    assert firsts == ["old.txt", "during.txt", "new.txt"]


def test_a_change_that_fails_is_shown_and_can_be_called_off(
    library, admin, world, embedding_model, search
):
    library.add("leave.txt", LEAVE, "/")
    wider = world.model("embed-768", row={"kind": "embedding"})
    assert wider in words(admin.browser.get(PAGE))
    assert "0 of 1 chunk" in words(admin.browser.post(PAGE, {"model": wider}, follow=True))
    rename("embed-768", "fail-401")
    library.run_jobs()
    assert "refused the API key" in words(admin.browser.get(PAGE))
    assert search("leave")["notes"] == []
    admin.browser.post(PAGE, {"model": str(embedding_model)})
    assert Space.objects.get().model == embedding_model


def test_only_an_admin_chooses_and_only_an_embedding_model(author, world, embedding_model, choose):
    author.refused(403, "PUT", "/embedding-model", {"model": embedding_model.id})
    assert author.browser.post(PAGE, {"model": str(embedding_model)}).status_code == 403
    assert "not an embedding model" in choose(world.model()).json()["error"]["message"]
    assert choose(world.model("embed-8", row={"kind": "embedding"})).status_code == 200


def test_a_model_in_use_cannot_become_another_or_go(admin, embedding_model):
    path = f"/models/{embedding_model.id}"
    assert "search index" in admin.refused(409, "PATCH", path, {"api_name": "other"})
    admin.refused(409, "DELETE", path)
    admin.refused(409, "DELETE", "/providers/embedder")
    assert admin.api("PATCH", path, {"label": "Ours"})["label"] == "Ours"


def test_a_local_model_that_cannot_be_fetched_leaves_words(library, search, tmp_path, monkeypatch):
    Space.objects.all().delete()
    monkeypatch.setattr(local, "cache_folder", tmp_path / "empty")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    local._fetched.cache_clear()
    (warning,) = library.add("leave.txt", LEAVE, "/")["warnings"]
    assert "could not fetch" in warning["message"]
    answer = search("leave")
    assert len(answer["results"]) == 1 and codes(answer["notes"]) == ["words_only"]
