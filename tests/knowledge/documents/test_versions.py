from datetime import timedelta

import pytest
from django.db import connection
from django.db.models.functions import Now

from core.jobs.attempts import attempt_next
from core.jobs.models import Job
from knowledge.indexing import steps, sweeping
from knowledge.models import Chunk, Document, Original, Version


@pytest.fixture
def found(admin):
    def texts(scope="/"):
        hits = admin.api("POST", "/search", {"query": "leave", "scopes": [scope]})["results"]
        return [hit["text"] for hit in hits]

    return texts


@pytest.fixture
def before(monkeypatch):
    """Does something once, just ahead of a step of the next job."""

    def arrange(step, interruption):
        real = getattr(steps, step)

        def interrupted(*arguments):
            monkeypatch.setattr(steps, step, real)
            interruption()
            return real(*arguments)

        monkeypatch.setattr(steps, step, interrupted)

    return arrange


def test_a_new_version_replaces_the_old_only_once_it_is_ready(library, found):
    old = library.add("a.txt", "Old leave.", "/hr")
    new = library.upload("a.txt", "New leave.", "/hr")
    assert (new["id"], new["status"], new["is_searchable"]) == (old["id"], "queued", True)
    assert found() == [library.text(new)] == ["Old leave."]
    library.run_jobs()
    assert found() == [library.text(new)] == ["New leave."]
    retired = Version.objects.get(number=1)
    assert (retired.text, retired.original, Original.objects.count()) == ("", None, 1)


def test_a_failed_version_leaves_the_old_one_serving(library, admin, found):
    library.add("a.txt", "Old leave.", "/hr")
    failed = library.add("a.txt", b"", "/hr")
    assert (failed["status"], found()) == ("failed", ["Old leave."])
    assert admin.send("GET", f"/documents/{failed['id']}/file").getvalue() == b"Old leave."
    assert library.add("a.txt", "Old leave.", "/hr")["status"] == "ready"
    assert found() == ["Old leave."]


@pytest.mark.parametrize("step", ["prepare", "embed_version"])
def test_a_slow_older_version_never_replaces_a_newer(library, found, before, step):
    document = library.upload("a.txt", "Old leave.", "/hr")
    before(step, lambda: library.add("a.txt", "New leave.", "/hr"))
    assert library.settled(document)["version"] == 2
    assert found() == [library.text(document)] == ["New leave."]
    assert set(Job.objects.values_list("status", flat=True)) == {"succeeded"}


@pytest.mark.parametrize("step", [None, "prepare", "embed_version"])
def test_a_deleted_document_never_comes_back(library, admin, found, before, step):
    path = f"/documents/{library.upload('a.txt', 'Old leave.', '/hr')['id']}"
    if step:
        before(step, lambda: admin.api("DELETE", path))
    else:
        admin.api("DELETE", path)
    library.run_jobs()
    admin.refused(404, "GET", path)
    assert found() == [] and not Original.objects.exists()
    assert Version.objects.get().text == "" and Job.objects.get().status == "succeeded"
    assert library.add("a.txt", "New leave.", "/hr")["version"] == 1


def test_a_document_that_is_moved_while_it_is_indexed_is_found_there(library, admin, found, before):
    path = f"/documents/{library.upload('a.txt', 'Leave.', '/hr')['id']}"
    before("embed_version", lambda: admin.api("PATCH", path, {"scope": "/legal"}))
    library.run_jobs()
    assert (found("/hr"), found("/legal")) == ([], ["Leave."])


def test_a_later_attempt_goes_on_from_the_stored_chunks(library, found, before):
    document = library.upload("a.txt", "Leave.", "/hr")
    before("embed_version", lambda: 1 / 0)
    assert (library.settled(document)["status"], found()) == ("indexing", [])
    stored = list(Chunk.objects.all())
    library.run_jobs(delayed=True)
    assert (list(Chunk.objects.all()), found()) == (stored, ["Leave."])


def test_a_small_file_takes_few_queries_since_they_are_most_of_its_cost(library):
    library.add("first.txt", "Pay.", "/hr")
    statements = []
    with connection.execute_wrapper(lambda run, *call: statements.append(call) or run(*call)):
        library.upload("a.txt", "Leave.", "/hr")
        attempt_next(Job.objects.all())
    assert Version.objects.filter(status="ready").count() == 2 and len(statements) <= 50


def test_an_attempt_that_lost_its_lease_stores_nothing(library, before):
    library.upload("a.txt", "Leave.", "/hr")
    before("prepare", lambda: Job.objects.update(lease="0" * 32))
    attempt_next(Job.objects.all())
    assert not Chunk.objects.exists() and Version.objects.get().text == ""


def test_cancelling_and_retrying_the_job_shows_on_the_document(library, admin):
    path = f"/documents/{library.upload('a.txt', 'Leave.', '/hr')['id']}"
    job = f"/jobs/{Job.objects.get().id}"
    admin.api("POST", f"{job}/cancel")
    assert admin.api("GET", path)["error"]["code"] == "cancelled"
    admin.api("POST", f"{job}/retry")
    queued = admin.api("GET", path)
    assert (queued["status"], library.settled(queued)["status"]) == ("queued", "ready")


def test_retired_chunks_go_after_a_grace_unless_a_run_cites_them(library, admin, world, door):
    cited, plain = library.add("a.txt", "Leave.", "/hr"), library.add("b.txt", "Pay.", "/pay")
    library.add("c.txt", "Old.", "/misc")
    library.add("c.txt", "New.", "/misc")
    run = door.run(admin, world.agent(scopes=["/hr"]), "Leave?")
    for document in (cited, plain):
        admin.api("DELETE", f"/documents/{document['id']}")

    def swept():
        sweeping.sweep()
        return sorted(Chunk.objects.values_list("text", flat=True))

    assert swept() == ["Leave.", "New.", "Old.", "Pay."]
    long_ago = Now() - sweeping.GRACE - timedelta(seconds=5)
    Version.objects.exclude(retired_at=None).update(retired_at=long_ago)
    Document.objects.exclude(deleted_at=None).update(deleted_at=long_ago)
    assert swept() == ["Leave.", "New."]
    admin.api("DELETE", f"/conversations/{run['conversation']}")
    assert swept() == ["New."]
    assert [rows.objects.count() for rows in (Document, Version, Original)] == [1, 1, 1]
