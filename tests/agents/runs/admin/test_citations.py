"""A run's page and a document's page lead to each other."""

import pytest

from agents.runs.models import Citation
from core.accounts.models import AuditEntry
from knowledge.models import Chunk
from tests.support.console import words

LEAVE = "Staff get twenty-eight days of annual leave."
QUESTION = "How much annual leave do staff get?"


@pytest.fixture
def cited(world, door, author, member, library):
    document = library.add("leave.txt", LEAVE, "/hr")
    agent = world.agent(by=author, scopes=["/hr"], visibility="org", organization="meridian")
    run = door.run(member, agent, QUESTION)
    return (
        document["id"],
        f"/admin/knowledge/document/{document['id']}/change/",
        f"/admin/runs/run/{run['id']}/change/",
    )


def test_a_citation_opens_the_passage_as_it_was_cited(admin, author, library, cited):
    id, document_page, run_page = cited
    link = f"{document_page}?chunk={Citation.objects.get().chunk_id}"
    assert link in author.browser.get(run_page).text
    library.add("leave.txt", "Staff get thirty days.", "/hr")
    said = words(author.browser.get(link))
    assert LEAVE in said and "Version 1 was replaced" in said
    admin.api("DELETE", f"/documents/{id}")
    page = author.browser.get(run_page)
    assert "leave.txt deleted since" in words(page) and document_page not in page.text
    admin.api("PUT", "/folders", {"path": "/hr", "readers": []})
    assert "leave.txt" not in author.browser.get(run_page).text


def test_a_document_lists_the_runs_that_its_reader_may_see_without_words(author, outsider, cited):
    _, document_page, run_page = cited
    page = author.browser.get(document_page)
    assert run_page in page.text and QUESTION not in page.text
    assert not AuditEntry.objects.filter(kind="run").exists()
    assert run_page not in outsider.browser.get(document_page).text


def test_the_versions_of_other_documents_are_not_named(author, library, cited):
    _, document_page, _ = cited
    for text in ("Valves.", "Pumps."):
        other = library.add("parts.txt", text, "/stock")
    chunk = Chunk.objects.get(version__document=other["id"], version__number=2)
    Citation.objects.create(run=Citation.objects.get().run, chunk=chunk)
    page = author.browser.get(document_page).text
    assert "?version=1#cited-by" in page and "?version=2#cited-by" not in page


def test_answers_are_told_apart_by_the_version_that_they_cited(
    door, admin, author, outsider, member, library, cited
):
    id, document_page, run_page = cited
    (old,) = member.api("GET", "/runs")["results"]
    member.api("PUT", f"/runs/{old['id']}/feedback", {"rating": "down"})
    library.add("leave.txt", "Staff get thirty days of annual leave.", "/hr")
    new = door.run(member, old["agent"], QUESTION)
    assert new["citations"][0]["passages"][0]["version"] == 2
    assert "version 1 replaced since" in words(author.browser.get(run_page))
    for query, runs in [("", [new, old]), ("version=1", [old]), ("version=2", [new])]:
        page = author.browser.get(f"{document_page}?{query}")
        assert [run for run in (new, old) if run["id"] in page.text] == runs
        assert ("Thumbs down" in page.text) == (old in runs)
        route = f"/runs?cited={id}&cited_{query}"
        assert author.listed(route, "id") == [run["id"] for run in runs]
        assert outsider.listed(route, "id") == []
    author.refused(400, "GET", "/runs?cited_version=1")
    admin.api("PUT", "/folders", {"path": "/hr", "readers": []})
    assert author.listed(f"/runs?cited={id}", "id") == []
