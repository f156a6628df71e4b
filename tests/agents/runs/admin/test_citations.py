"""A run's page and a document's page lead to each other."""

import pytest

from agents.runs.models import Citation
from core.accounts.models import AuditEntry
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
