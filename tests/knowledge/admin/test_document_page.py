"""A document's page."""

from knowledge.admin import contents
from knowledge.models import Chunk
from tests.support.console import submit, words

LIST = "/admin/knowledge/document/"
MANUAL = "\n\n".join(f"# Part {n}\n\nThe <i>valve</i> number {n} is blue." for n in range(5))


def page_of(document):
    return f"{LIST}{document['id']}/change/"


def test_chunks_and_text_are_paged_and_a_chunk_has_an_address(admin, library, monkeypatch):
    monkeypatch.setattr(contents, "CHUNKS_PER_PAGE", 2)
    monkeypatch.setattr(contents, "CHARACTERS_PER_PAGE", 100)
    document = library.add("manual.md", MANUAL, "/specs")
    last = Chunk.objects.last()
    assert f'id="chunk-{last.id}"' not in admin.browser.get(page_of(document)).text
    page = admin.browser.get(page_of(document), {"chunk": last.id})
    assert f'id="chunk-{last.id}" aria-current' in page.text and "<i>valve" not in page.text

    def text(number):
        return admin.browser.get(page_of(document), {"show": "text", "page": number}).context_data

    pages = text(1)["page"].paginator.page_range
    assert len(pages) > 1 and "".join(text(n)["text"] for n in pages) == library.text(document)


def test_it_shows_no_chunk_but_its_own(admin, outsider, library):
    secret = library.add("pay.txt", "Salaries.", "/pay")
    foreign = Chunk.objects.get().id
    document = library.add("manual.md", MANUAL, "/specs")
    admin.api("PUT", "/folders", {"path": "/pay", "readers": []})
    assert outsider.browser.get(page_of(secret)).status_code == 404
    for key in ("chunk", "version"):
        for value in (foreign if key == "chunk" else 2, "x", "", "9" * 30):
            assert outsider.browser.get(page_of(document), {key: value}).status_code == 404


def test_a_failed_version_is_explained_while_the_one_before_is_shown(admin, library):
    document = library.upload("a.txt", "The first wording.", "/hr")
    assert "once the file has been read" in words(admin.browser.get(page_of(document)))
    library.run_jobs()
    failed = library.add("a.txt", " ", "/hr")
    said = words(admin.browser.get(page_of(document)))
    assert f"{failed['error']['message']} Version 1 is still searched." in said
    assert "The first wording." in said and "Version 2 failed" in said


def test_its_buttons_stay_on_the_page_until_it_is_deleted(admin, library):
    document = library.add("a.txt", "Words.", "/hr")
    chosen = {"document": document["id"], "stay": "on"}
    moved = submit(admin, f"{LIST}act/?folder=/hr", action="move", to="/it", **chosen)
    assert moved.context["document"].scope == "/it"
    gone = submit(admin, f"{LIST}act/?folder=/it", action="delete", **chosen)
    assert "This folder is empty" in words(gone)
    assert admin.browser.get(page_of(document)).status_code == 404
