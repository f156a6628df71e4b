"""A folder's files, its settings and its search tester, sent as a browser sends them."""

import io
from zipfile import ZipFile

import pytest
from django.core.files.storage import FileSystemStorage
from django.db import connection
from django.test.utils import CaptureQueriesContext

from core.errors import StorageUnavailable
from knowledge.admin import actions, archive
from knowledge.admin.pages import Library
from knowledge.models import Document, Folder, Version
from tests.support.console import submit, words

LIST = "/admin/knowledge/document/"
LEAVE = "Staff get twenty-eight days of annual leave."


def names(response):
    return [document.source for document in response.context["page"]]


def places():
    return {f"{each.scope}/{each.source}" for each in Document.objects.filter(deleted_at=None)}


def act(person, action, *documents, query="", **fields):
    ids = [document["id"] for document in documents]
    return submit(person, f"{LIST}act/?{query}", action=action, document=ids, **fields)


def close(admin, path, *readers):
    admin.api("PUT", "/folders", {"path": path, "readers": list(readers)})


def test_what_needs_attention_is_on_top_and_a_failure_can_be_retried(admin, library):
    library.add("a.txt", LEAVE, "/hr")
    failed = library.add("z.txt", " ", "/hr/old")
    library.upload("<b>m.txt", "Later.", "/hr")
    page = admin.browser.get(LIST, {"folder": "hr/"})
    assert names(page) == ["z.txt", "<b>m.txt", "a.txt"]
    assert failed["error"]["message"] in words(page) and "<b>m" not in page.text
    assert "data-working" in page.text
    assert names(admin.browser.get(LIST, {"status": "ready"})) == ["a.txt"]
    assert act(admin, "refresh", failed).context["counts"] == {"queued": 2, "ready": 1}
    library.run_jobs()
    assert "data-working" not in admin.browser.get(LIST).text


def test_the_rail_counts_and_marks_what_its_reader_may_see(admin, author, outsider, library):
    for scope in ("/hr/pay", "/hr/pay/2024", "/hr", "/hra"):
        library.upload("a.txt", LEAVE, scope)
    close(admin, "/hr/pay", "meridian")

    def rail(person, folder):
        entries = person.browser.get(LIST, {"folder": folder}).context["rail"].branches
        return [(entry.path, entry.count, entry.is_closed) for entry in entries]

    assert rail(author, "/hr") == [
        ("/", 4, False),
        ("/hr", 3, False),
        ("/hr/pay", 2, True),
        ("/hra", 1, False),
    ]
    assert rail(outsider, "hr\\new") == [
        ("/", 2, False),
        ("/hr", 1, False),
        ("/hr/new", 0, False),
        ("/hra", 1, False),
    ]
    for tab in ("", "search/", "settings/"):
        assert outsider.browser.get(LIST + tab, {"folder": "/hr/pay/2024"}).status_code == 403
    assert "cannot be named" in words(admin.browser.get(LIST, {"folder": "/a/.."}, follow=True))
    assert "This folder is empty" in words(admin.browser.get(LIST, {"folder": "/new"}))


def test_pages_and_the_name_search_make_a_fixed_number_of_queries(admin, library, monkeypatch):
    def queries():
        with CaptureQueriesContext(connection) as made:
            admin.browser.get(LIST)
        return len(made)

    library.upload("Price list 100%.txt", LEAVE, "/a")
    assert admin.browser
    few = queries()
    for name in "bcd":
        library.upload(f"{name}.txt", LEAVE, f"/{name}")
    assert queries() == few
    assert names(admin.browser.get(LIST, {"q": "% PRICE"})) == ["Price list 100%.txt"]
    assert "Nothing matches" in words(admin.browser.get(LIST, {"q": "_"}))
    monkeypatch.setattr(Library, "list_per_page", 3)
    assert 'href="?q=txt&amp;page=2"' in admin.browser.get(LIST, {"q": "txt"}).text
    assert names(admin.browser.get(LIST, {"page": 99})) == ["d.txt"]


def test_pages_run_on_from_the_unready_to_the_ready_past_closed_folders(
    admin, outsider, library, monkeypatch
):
    for path, status in {
        "/b/B": "ready",
        "/b/a": "ready",
        "/a/z": "ready",
        "/a/q": "queued",
        "/c/i": "indexing",
        "/c/f": "failed",
        "/a/pay/r": "ready",
        "/a/pay/x": "failed",
    }.items():
        scope, _, name = path.rpartition("/")
        document = library.upload(f"{name}.txt", LEAVE, scope)
        Version.objects.filter(document=document["id"]).update(status=status)
    close(admin, "/a/pay")
    monkeypatch.setattr(Library, "list_per_page", 2)

    def shown(person, **query):
        page = person.browser.get(LIST, query)
        return "".join(name[0] for name in names(page)), page.context["page"].paginator.count

    assert [shown(outsider, page=n) for n in (1, 2, 3)] == [("fi", 6), ("qz", 6), ("aB", 6)]
    assert shown(outsider, status="ready", page=2) == ("B", 3)
    assert shown(outsider, folder="/a") == ("qz", 2)
    assert shown(outsider, q="r.txt") == ("", 0)
    assert shown(admin, folder="/a", page=2) == ("zr", 4)


def test_moving_goes_on_past_a_name_that_is_taken(author, library):
    library.upload("a.txt", "There already.", "/new")
    chosen = [library.upload(name, LEAVE, "/old/deep") for name in ("a.txt", "b.txt")]
    said = words(act(author, "move", *chosen, to="new/"))
    assert "Moved to /new: 1 file." in said and "already has a document named" in said
    assert "Name a folder" in words(act(author, "move", *chosen, to=" "))
    act(author, "move", query="folder=/old", all="on", to="/new", keep_subfolders="on")
    assert places() == {"/new/a.txt", "/new/b.txt", "/new/deep/a.txt"}


def test_deleting_all_takes_only_what_the_list_shows(admin, outsider, library, monkeypatch):
    hidden = library.upload("draft 1.txt", LEAVE, "/hr/pay")
    for name, scope in [("draft 2.txt", "/hr"), ("final.txt", "/hr"), ("draft 3.txt", "/it")]:
        library.upload(name, LEAVE, scope)
    close(admin, "/hr/pay")
    for action in ("delete", "download", "refresh", "move"):
        assert "Nothing that was chosen" in words(act(outsider, action, hidden, to="/it"))
    assert "choose the files again" in words(act(outsider, "delete", {"id": "x"}))
    assert outsider.browser.get(f"{LIST}act/").status_code == 405
    monkeypatch.setattr(actions, "MAX_CHOSEN", 2)
    assert "Choose up to 2 files" in words(act(outsider, "delete", all="on"))
    act(outsider, "delete", query="folder=/hr&q=draft", all="on")
    assert places() == {"/hr/pay/draft 1.txt", "/hr/final.txt", "/it/draft 3.txt"}


def test_a_versions_page_downloads_that_version(admin, library):
    document = library.upload("torque.txt", "12 Nm.", "/hr")
    library.upload("torque.txt", "14 Nm.", "/hr")
    page = admin.browser.get(f"{LIST}{document['id']}/change/?version=1")
    assert '<input type="hidden" name="version" value="1">' in page.text
    assert act(admin, "download", document, version=1).getvalue() == b"12 Nm."
    assert act(admin, "download", document).getvalue() == b"14 Nm."
    for version in (3, "first"):
        asked = {"action": "download", "document": document["id"], "version": version}
        assert admin.browser.post(f"{LIST}act/", asked).status_code == 404


def test_one_file_is_downloaded_as_it_is_and_several_are_zipped(admin, library, monkeypatch):
    one, two = library.upload("a.txt", "One.", "/hr"), library.upload("ü.txt", "Two.", "/hr/x")
    assert act(admin, "download", one).getvalue() == b"One."
    zipped = ZipFile(io.BytesIO(act(admin, "download", one, two, query="folder=/hr").getvalue()))
    assert {name: zipped.read(name) for name in zipped.namelist()} == {
        "a.txt": b"One.",
        "x/ü.txt": b"Two.",
    }
    monkeypatch.setattr(archive, "MAX_ARCHIVE_BYTES", 7)
    assert "Choose fewer files" in words(act(admin, "download", one, two))


def test_a_download_says_when_the_storage_is_down(admin, library, monkeypatch):
    def fail(*_):
        raise StorageUnavailable("No answer from files.internal")

    one, two = library.upload("a.txt", "One.", "/hr"), library.upload("b.txt", "Two.", "/hr")
    monkeypatch.setattr(FileSystemStorage, "_open", fail)
    for ids in ([one["id"]], [one["id"], two["id"]]):
        page = admin.browser.post(f"{LIST}act/", {"action": "download", "document": ids})
        assert page.status_code == 503
        assert "The file storage cannot be used" in page.text and "files.internal" not in page.text


def test_a_url_is_queued_or_comes_back_with_the_reason(author, library):
    refused = submit(author, f"{LIST}?folder=/web", url="ftp://127.0.0.1/a")
    assert refused.context["url_form"].errors["url"] and "ftp://127.0.0.1/a" in refused.text
    page = submit(author, f"{LIST}?folder=/web", url="http://127.0.0.1:9/prices.html")
    (document,) = page.context["page"]
    assert (document.scope, document.newest.status) == ("/web", "queued")
    assert "has not been fetched" in words(act(author, "download", {"id": document.id}))


def test_admins_set_readers_and_authors_set_chunking(admin, author, library):
    document, settings = library.add("a.txt", LEAVE, "/hr"), f"{LIST}settings/?folder=/hr"
    meridian = author.user.organizations.get()
    submit(admin, settings, save="readers", is_closed="on", readers=[meridian.id])
    assert author.browser.post(settings, {"save": "readers"}).status_code == 403
    assert "up to date" in words(act(author, "refresh", document))
    assert submit(author, settings, save="chunking", max_tokens=1).context["chunking"].errors
    assert "people of meridian" in words(submit(author, settings, save="chunking", max_tokens=64))
    folder = Folder.objects.get()
    assert (folder.is_closed, list(folder.readers.all())) == (True, [meridian])
    assert folder.chunking == {"max_tokens": 64}
    assert 'placeholder="64"' in author.browser.get(f"{settings}/below").text
    assert "Queued again: 1 file." in words(act(author, "refresh", document))
    submit(admin, settings, save="readers", readers=[meridian.id])
    assert not Folder.objects.filter(is_closed=True).exists()


@pytest.fixture
def tester(library):
    library.add("leave.md", f"# Holidays\n\n{LEAVE}", "/hr")
    library.add("printer.txt", "The printer is on the second floor.", "/it")

    def ask(person, query="annual leave", headers=None, **fields):
        return person.browser.get(f"{LIST}search/", {"query": query, **fields}, headers=headers)

    return ask


def test_the_tester_shows_rank_distance_and_place_within_reach(admin, outsider, tester):
    page = tester(outsider)
    best, second = page.context["trial"].results
    distance, further = best.distance, second.distance
    assert distance < further and f"?chunk={best.chunk}" in page.text
    assert f"1 leave.md /hr Holidays distance {distance:.3f}" in words(page)
    assert "printer" not in words(tester(outsider, max_distance=(distance + further) / 2))
    assert "twenty-eight" not in tester(outsider, folder="/it").text
    close(admin, "/hr")
    assert "twenty-eight" not in tester(outsider).text


def test_the_tester_shows_notes_and_is_not_run_again_by_the_rail(admin, tester):
    assert "query_cut" in words(tester(admin, "leave " * 400))
    assert tester(admin, limit=0).context["form"].errors.keys() == {"limit"}
    assert tester(admin, headers={"X-Live": "1"}).context["trial"] is None
