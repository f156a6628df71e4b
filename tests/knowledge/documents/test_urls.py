import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from knowledge.indexing import fetching
from knowledge.models import Chunk
from knowledge.names import name_for_url


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.visits += 1
        status, headers, body = self.server.answer
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


def html(text):
    return 200, {"Content-Type": "text/html; charset=utf-8"}, f"<html><body><p>{text}</p></body>"


@pytest.fixture
def site():
    with HTTPServer(("127.0.0.1", 0), Page) as server:
        server.answer, server.visits = html("Old leave."), 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def add(person, url):
    return person.api("POST", "/documents", {"url": url, "scope": "/web"})


def test_a_page_is_fetched_by_the_job_and_refreshed(library, admin, author, site):
    document = add(admin, f"{site.url}/leave.php")
    assert (document["status"], document["size_bytes"], site.visits) == ("queued", None, 0)
    ready, chunks = library.settled(document), list(Chunk.objects.all())
    assert library.text(ready) == "Old leave."

    def refreshed():
        return library.settled(author.api("POST", f"/documents/{document['id']}/refresh"))

    assert (refreshed(), list(Chunk.objects.all()), site.visits) == (ready, chunks, 2)
    site.answer = 404, {}, ""
    assert "404" in refreshed()["error"]["message"] and library.text(ready) == "Old leave."
    site.answer = html("New leave.")
    assert refreshed()["status"] == "ready" and library.text(ready) == "New leave."


def test_a_private_address_is_fetched_only_if_an_admin_entered_it(library, admin, author, site):
    failed = library.settled(add(author, site.url))
    assert "only an admin" in failed["error"]["message"]
    library.settled(admin.api("POST", f"/documents/{failed['id']}/refresh"))
    trusted = add(admin, f"{site.url}/a")
    swap = {"url": f"{site.url}/b", "scope": "/web", "source": trusted["source"]}
    assert library.settled(author.api("POST", "/documents", swap))["status"] == "failed"
    assert site.visits == 0


def test_a_passing_outage_is_retried(library, admin, site):
    site.answer = 503, {}, ""
    document = library.settled(add(admin, site.url))
    site.answer = html("Leave.")
    library.run_jobs(delayed=True)
    assert (document["status"], library.text(document)) == ("indexing", "Leave.")


@pytest.mark.parametrize(
    ("path", "headers", "name"),
    [
        ("/parts.csv", {"Content-Type": "text/plain"}, "parts.csv"),
        ("/v1.2/", {"Content-Type": "text/markdown"}, "v1.2.md"),
        ("/get?id=1", {"Content-Disposition": 'attachment; filename="../parts.csv"'}, "parts.csv"),
        ("/", {}, "index.txt"),
    ],
)
def test_the_type_is_taken_from_the_answer(library, admin, site, path, headers, name):
    site.answer = 200, headers, "part,stock\nbolt,4\n"
    document = library.settled(add(admin, site.url + path))
    assert document["status"] == "ready"
    assert (
        f'"{name}"' in admin.send("GET", f"/documents/{document['id']}/file")["Content-Disposition"]
    )


def test_an_answer_past_the_limit_fails_at_once(library, admin, site, monkeypatch):
    monkeypatch.setattr(fetching, "MAX_FILE_BYTES", 10)
    assert "larger than 10" in library.settled(add(admin, site.url))["error"]["message"]


def test_bad_addresses_are_refused_and_a_file_cannot_be_refreshed(library, admin, site):
    for url in ("leave.txt", site.url.replace("http", "ftp"), f"{site.url}/{'x' * 2000}"):
        assert admin.refused(400, "POST", "/documents", {"url": url, "scope": "/a"})[:4] == "url:"
    file = library.upload("a.txt", "Leave.", "/hr")
    admin.refused(409, "POST", f"/documents/{file['id']}/refresh")


def test_different_pages_get_different_names_that_hold_no_query():
    tails = ["a/index.html", "b/index.html", "a?key=one", "a?key=two", "x" * 400, "x" * 401]
    names = {name_for_url(f"https://example.org/{tail}") for tail in tails}
    assert len(names) == len(tails) and "example.org/a/index.html" in names
    assert all(len(name) <= 255 and "key" not in name for name in names)


def test_a_redirect_is_followed_but_an_admins_trust_stays_with_the_first_origin(
    library, admin, site
):
    site.answer = 302, {"Location": f"http://localhost:{site.server_port}/"}, ""
    elsewhere = library.settled(add(admin, f"{site.url}/a"))
    assert "only an admin" in elsewhere["error"]["message"] and site.visits == 1
    site.answer = 302, {"Location": "/again"}, ""
    looping = library.settled(add(admin, f"{site.url}/b"))
    assert "more than 5" in looping["error"]["message"] and site.visits == 7
