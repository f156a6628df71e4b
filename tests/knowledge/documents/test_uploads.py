import hashlib

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.client import BOUNDARY, encode_multipart
from django.test.utils import CaptureQueriesContext

from core.jobs.models import Job
from knowledge import originals, services
from knowledge.models import Document, Original
from knowledge.scopes import private_scope
from tests.support.library import form

LEAVE = "Staff get twenty-eight days of annual leave."


def stored_files(settings):
    return [path.name for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]


def test_a_file_is_accepted_and_then_becomes_ready(library, admin):
    response = admin.send(
        "POST", "/documents", **form("leave.txt", LEAVE, "hr\\uk/", origin="wiki")
    )
    queued = response.json()
    assert (response.status_code, queued["status"], queued["scope"]) == (202, "queued", "/hr/uk")
    path = f"/documents/{queued['id']}"
    assert "ready" in admin.refused(409, "GET", f"{path}/text")
    ready = library.settled(queued)
    assert (ready["status"], ready["error"], ready["warnings"]) == ("ready", None, [])
    assert (ready["source"], ready["origin"], ready["size_bytes"]) == ("leave.txt", "wiki", 44)
    assert library.text(ready) == LEAVE
    assert admin.listed(f"{path}/chunks", "text") == [LEAVE]
    assert admin.api("PUT", path, ready) == ready


def test_an_original_is_stored_once_and_goes_with_its_last_document(library, admin, settings):
    first, second = (library.add(name, LEAVE, "/hr") for name in ("a.txt", "b.txt"))
    checksum = hashlib.sha256(LEAVE.encode()).hexdigest()
    admin.api("DELETE", f"/documents/{first['id']}")
    assert stored_files(settings) == [checksum]
    admin.api("DELETE", f"/documents/{second['id']}")
    assert stored_files(settings) == [] and not Original.objects.exists()


def test_the_same_file_again_does_no_work(library):
    first = library.upload("café.txt", LEAVE, "/hr", doctype="policy")
    assert library.upload("cafe\u0301.txt", LEAVE, "/hr") == first
    ready = library.settled(first)
    assert library.upload("café.txt", LEAVE, "/hr") == ready
    assert Job.objects.filter(kind="index_document").count() == 1


def test_the_same_file_is_indexed_again_if_its_chunking_changed(library, admin):
    document = library.add("leave.txt", LEAVE, "/hr")
    retry = f"/documents/{document['id']}/retry"
    admin.refused(409, "POST", retry)
    admin.api("PUT", "/folders", {"path": "/", "chunking": {"max_tokens": 64}})
    assert library.add("leave.txt", LEAVE, "/hr")["version"] == 2
    admin.api("PUT", "/folders", {"path": "/", "chunking": None})
    assert library.settled(admin.api("POST", retry))["version"] == 3


def test_an_empty_file_is_accepted_fails_and_may_be_tried_again(library, admin):
    failed = library.add("blank.txt", b"", "/hr")
    assert failed["status"] == "failed" and "empty" in failed["error"]["message"]
    again = library.upload("blank.txt", b"", "/hr")
    assert (again["status"], again["error"], again["version"]) == ("queued", None, 2)
    assert library.settled(again)["status"] == "failed"
    assert admin.send("GET", f"/documents/{failed['id']}/file").getvalue() == b""


def test_a_file_with_the_wrong_suffix_is_mended_by_renaming_it(library, admin):
    failed = library.add("leave.pdf", LEAVE, "/hr")
    assert failed["status"] == "failed"
    admin.api("PATCH", f"/documents/{failed['id']}", {"source": "leave.txt"})
    assert library.settled(admin.api("POST", f"/documents/{failed['id']}/retry"))["is_searchable"]


def test_a_file_lost_from_storage_says_so_and_is_restored_by_an_upload(library, settings):
    document = library.upload("leave.txt", LEAVE, "/hr")
    next(settings.MEDIA_ROOT.rglob(document["checksum"])).unlink()
    assert "Upload it again" in library.settled(document)["error"]["message"]
    assert library.add("leave.txt", LEAVE, "/hr")["status"] == "ready"


def test_bad_fields_are_refused_by_name_and_leave_nothing(library, admin, settings):
    for named, fields in [
        ("scope", {"scope": ""}),
        ("scope", {"scope": "/a/../b"}),
        ("colour", {"colour": "red"}),
        ("origin", {"origin": "x" * 101}),
        ("source", {"source": "x" * 256}),
        ("chunking.max_tokns", {"chunking": {"max_tokns": 50}}),
        ("chunking.max_tokens", {"chunking": {"max_tokens": 1}}),
        ("chunking", {"chunking": "[1]"}),
        ("chunking", {"chunking": "{"}),
        ("file", {"file": "not a file"}),
        ("file", {"file": [SimpleUploadedFile(name, b"x") for name in ("a.txt", "b.txt")]}),
    ]:
        options = form("leave.txt", LEAVE, **{"scope": "/hr", **fields})
        assert admin.refused(400, "POST", "/documents", **options).startswith(f"{named}:")
    no_file = {**options, "raw": encode_multipart(BOUNDARY, {"scope": "/hr"})}
    assert admin.refused(400, "POST", "/documents", **no_file).startswith("file:")
    admin.refused(400, "POST", "/documents", raw="x", content_type="multipart/form-data")
    assert not Document.objects.exists() and stored_files(settings) == []


def test_nul_is_dropped_from_a_form(library):
    document = library.upload("a.txt", LEAVE, "/h\0r", source="b\0.txt", origin="wi\0ki")
    assert [document[key] for key in ("scope", "source", "origin")] == ["/hr", "b.txt", "wiki"]


def test_a_file_past_the_limit_is_refused(library, admin, monkeypatch):
    monkeypatch.setattr(originals, "MAX_FILE_BYTES", 3 << 20)
    assert library.upload("fits.txt", b"x" * (3 << 20), "/hr")["size_bytes"] == 3 << 20
    over = form("over.txt", b"x" * ((3 << 20) + 1), "/hr")
    assert "3 MiB" in admin.refused(413, "POST", "/documents", **over)


def test_an_upload_does_not_wait_for_the_configuration_lock(library, admin):
    assert admin.token
    with CaptureQueriesContext(connection) as queries:
        library.upload("leave.txt", LEAVE, "/hr")
    assert queries and not [q for q in queries if "agentconsole.configuration" in q["sql"]]


def test_a_browser_uploads_with_its_session(library, author):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(author.user)
    browser.cookies["csrftoken"] = token = "t" * 32
    body = {"scope": "/hr", "file": SimpleUploadedFile("leave.txt", LEAVE.encode())}
    response = browser.post("/api/v1/documents", body, headers={"X-CSRFToken": token})
    assert (response.status_code, response.json()["size_bytes"]) == (202, len(LEAVE))


def test_the_list_is_filtered_in_one_query_for_any_number_of_rows(library, admin):
    def listed(query):
        with CaptureQueriesContext(connection) as queries:
            names = sorted(admin.listed(f"/documents?{query}", "source"))
        assert sum("knowledge_" in q["sql"] for q in queries) == 1
        return names

    library.add("blank.txt", b"", "/hr")
    library.upload("leave.txt", LEAVE, "/hr/uk")
    library.upload("other.txt", LEAVE, "/hr2")
    assert listed("scope=hr/") == ["blank.txt", "leave.txt"]
    assert listed("scope=/h_") == []
    assert listed("scope=/&status=queued") == ["leave.txt", "other.txt"]
    assert listed("search=LEAV") == ["leave.txt"]
    assert admin.refused(400, "GET", "/documents?status=done").startswith("status")


@pytest.mark.parametrize(
    ("name", "media_type", "disposition"),
    [
        ("page.html", "application/octet-stream", 'attachment; filename="page.html"'),
        ("logo.svg", "application/octet-stream", 'attachment; filename="logo.svg"'),
        ("spec.PDF", "application/pdf", 'inline; filename="spec.PDF"'),
        ('a"\r\nb.txt', "application/octet-stream", 'attachment; filename="a\\"  b.txt"'),
        ("日.txt", "application/octet-stream", "attachment; filename*=utf-8''%E6%97%A5.txt"),
    ],
)
def test_an_original_is_never_active_content(library, admin, name, media_type, disposition):
    document = library.upload("file", "<script></script>", "/web", source=name)
    response = admin.send("GET", f"/documents/{document['id']}/file?inline=true")
    assert (response["Content-Type"], response["Content-Disposition"]) == (media_type, disposition)
    assert response["X-Content-Type-Options"] == "nosniff"
    assert response.getvalue() == b"<script></script>"


def test_a_private_document_is_in_no_folder_and_no_list(library, admin, member):
    scope, file = private_scope("chat"), SimpleUploadedFile("payslip.txt", LEAVE.encode())
    document = services.upload_private(member.caller, scope, source="payslip.txt", file=file)
    library.run_jobs()
    assert Document.objects.get().serving.text == LEAVE
    assert admin.listed("/documents") == [] and admin.listed("/folders", "documents") == [0]
    admin.refused(404, "GET", f"/documents/{document.id}/text")
    assert "payslip" not in str(admin.api("GET", "/jobs"))
    with pytest.raises(ValueError, match="is a folder"):
        services.delete_private("/")
    services.delete_private(scope)
    assert Document.objects.get().deleted_at and not Original.objects.exists()


def test_a_name_is_kept_as_it_was_saved(library):
    for name in ("terms&regulations.txt", "会議\u3000資料.txt", "9.00\u202fAM.txt", "a\u200cb.txt"):
        assert library.upload(name, LEAVE, "/hr")["source"] == name
    assert library.upload("C:\\docs\\a\0\u202e.txt", LEAVE, "/hr")["source"] == "a.txt"
