from core.jobs import enqueue
from tests.support.console import words
from tests.support.job_kinds import do_nothing
from tests.support.library import form


def close(admin, path, *readers):
    return admin.api("PUT", "/folders", {"path": path, "readers": list(readers)})


def test_a_closed_folder_gives_nothing_away(library, admin, author, outsider):
    path = f"/documents/{library.add('layoffs.txt', 'Leave.', '/hr/board/2027')['id']}"
    own = library.upload("menu.txt", "Soup.", "/hr/boardroom", by=outsider)
    close(admin, "/hr/board", "meridian")
    assert author.api("GET", f"{path}/text") == {"text": "Leave."}
    for method, tail in [
        *((method, "") for method in ("GET", "PATCH", "DELETE")),
        *(("GET", tail) for tail in ("/text", "/chunks", "/file")),
        *(("POST", tail) for tail in ("/retry", "/refresh")),
    ]:
        outsider.refused(404, method, path + tail)
    assert outsider.listed("/documents", "source") == ["menu.txt"]
    assert "layoffs" not in str(outsider.api("GET", "/jobs"))
    tree = [(row["path"], row["documents"]) for row in outsider.api("GET", "/folders")["results"]]
    assert tree == [("/", 1), ("/hr", 1), ("/hr/boardroom", 1)]
    refusals = {
        outsider.refused(403, "POST", "/documents", **form("layoffs.txt", "x", "/hr/board/2027")),
        outsider.refused(403, "POST", "/documents", **form("other.txt", "x", "/hr/board/2027")),
        outsider.refused(403, "PATCH", f"/documents/{own['id']}", {"scope": "/hr/board/2027"}),
    }
    assert len(refusals) == 1
    outsider.refused(403, "PUT", "/folders", {"path": "/hr/board", "chunking": {}})
    admin.api("PUT", "/folders", {"path": "/hr/board", "readers": None})
    assert outsider.api("GET", path)["source"] == "layoffs.txt"


def test_an_author_loses_the_jobs_of_a_folder_that_is_closed_to_them(library, admin, outsider):
    labels = {"origin": "board", "doctype": "minutes"}  # which make a second job, to extract it
    library.add("layoffs.txt", "Leave.", "/hr/board", by=outsider, **labels)
    library.add("menu.txt", "Soup.", "/hr/boardroom", by=outsider, **labels)
    enqueue(do_nothing, outsider.caller, subject="other", version_id="not a number")
    every = outsider.listed("/jobs", "subject")
    assert every == ["other", "menu.txt", "menu.txt", "layoffs.txt", "layoffs.txt"]
    hidden = outsider.listed("/jobs?search=layoffs", "id")
    close(admin, "/hr/board")
    assert outsider.listed("/jobs", "subject") == every[:3]
    assert "layoffs" not in words(outsider.browser.get("/admin/jobs/job/"))
    for job in hidden:
        for method, tail in [("GET", ""), ("POST", "/retry"), ("POST", "/cancel")]:
            outsider.refused(404, method, f"/jobs/{job}{tail}")
    assert admin.listed("/jobs", "subject") == every
    admin.api("PUT", "/folders", {"path": "/hr/board", "readers": None})
    assert outsider.listed("/jobs", "subject") == every


def test_only_an_admin_sets_readers_and_a_key_left_out_keeps_its_value(admin, author, member):
    close(admin, "hr/", "meridian")
    for readers in (None, [], ["meridian"], ["nobody"]):
        author.refused(403, "PUT", "/folders", {"path": "/hr", "readers": readers})
    saved = author.api("PUT", "/folders", {"path": "/hr", "chunking": {"max_tokens": 64}})
    assert saved["readers"] == ["meridian"] and admin.api("PUT", "/folders", saved) == saved
    assert close(admin, "/hr") == {**saved, "readers": []}
    assert author.listed("/folders", "path") == ["/"]
    assert "nobody" in admin.refused(400, "PUT", "/folders", {"path": "/a", "readers": ["nobody"]})
    assert "reader" in admin.refused(400, "PUT", "/folders", {"path": "/a", "reader": []})
    member.refused(403, "PUT", "/folders", {"path": "/a"})
    assert member.listed("/folders") == []


def test_a_folder_stays_closed_when_its_last_reader_is_deleted(admin, author):
    admin.api("POST", "/organizations", {"name": "board"})
    close(admin, "/hr", "board")
    admin.api("DELETE", "/organizations/board")
    assert author.listed("/folders", "path") == ["/"]


def test_a_member_has_no_documents(library, member):
    document = library.upload("a.txt", "Leave.", "/hr")
    member.refused(403, "POST", "/documents", **form("a.txt", "x", "/hr"))
    member.refused(404, "GET", f"/documents/{document['id']}/file")
    assert member.listed("/documents") == []


def test_chunking_is_merged_key_by_key_from_the_root_down(library, admin):
    admin.api("PUT", "/folders", {"path": "/a/b", "chunking": {"max_tokens": 40}})
    admin.api("PUT", "/folders", {"path": "/", "chunking": {"max_tokens": 90, "heading_depth": 1}})
    text = "Staff get annual leave. " * 40

    def chunked(scope, **fields):
        document = library.add("a.txt", text, scope, **fields)
        return document["chunking"], len(admin.listed(f"/documents/{document['id']}/chunks", "id"))

    (root, few), (nearest, many) = chunked("/a/bc"), chunked("/a/b/c")
    assert root == {"max_tokens": 90, "heading_depth": 1}
    assert nearest == {"max_tokens": 40, "heading_depth": 1} and many > 2 * few > 2
    assert chunked("/a/b", chunking={"heading_depth": 2})[0] == nearest | {"heading_depth": 2}
    misspelt = {"path": "/z", "chunking": {"max_token": 50}}
    assert admin.refused(400, "PUT", "/folders", misspelt) == "chunking.max_token: Unknown key."
    assert "/z" not in admin.listed("/folders", "path")


def test_moving_and_deleting_are_audited_and_never_overwrite(library, admin, author):
    path = f"/documents/{library.add('a.txt', 'Leave.', '/hr')['id']}"
    library.upload("a.txt", "Other.", "/legal")
    assert "a.txt" in author.refused(409, "PATCH", path, {"scope": "/legal"})
    moved = author.api("PATCH", path, {"scope": "legal", "source": "b.txt"})
    assert (moved["scope"], moved["source"], moved["version"]) == ("/legal", "b.txt", 1)
    hits = admin.api("POST", "/search", {"query": "leave", "scopes": ["/legal"]})["results"]
    assert [hit["source"] for hit in hits] == ["b.txt"]
    author.api("DELETE", path)
    log = admin.api("GET", "/audit-log?kind=document")["results"]
    assert [(row["actor"], row["action"], row["subject"]) for row in log] == [
        ("author", "delete", "/legal/b.txt"),
        ("author", "update", "/legal/b.txt"),
    ]
    assert log[1]["changes"]["scope"] == ["/hr", "/legal"]
