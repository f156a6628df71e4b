"""The search box, and GET /find."""

from urllib.parse import quote

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.models import Agent
from agents.runs.models import Conversation, Run
from core.accounts.models import AuditEntry
from knowledge.models import Document
from tests.support.console import words


def found(person, query):
    groups = person.api("GET", f"/find?query={quote(query)}")["results"]
    return {group["kind"]: [each["title"] for each in group["found"]] for group in groups}


def test_names_are_found_by_their_words_and_only_by_those_who_may_see_them(
    admin, author, outsider, member, world
):
    for name in ("tide-desk-night", "tide-desk"):
        world.agent(name=name, by=author)
    author.api("POST", "/suites", {"name": "tide-checks", "agent": "tide-desk"})
    Document.objects.create(scope="/harbour", source="Tide <b>tables.pdf")
    Document.objects.create(scope="/harbour", source="tide.old", deleted_at="2026-01-01T00:00Z")
    admin.api("POST", "/users", {"username": "tide-watcher"})

    theirs = {
        "Agents": ["tide-desk", "tide-desk-night"],
        "Documents": ["Tide <b>tables.pdf, in /harbour"],
        "Suites": ["tide-checks"],
    }
    assert found(author, "TIDE") == theirs
    assert found(admin, "tide") == theirs | {"People": ["tide-watcher"]}
    assert list(found(outsider, "tide")) == ["Documents"]
    assert found(author, "night tide") == {"Agents": ["tide-desk-night"]}
    assert found(admin, "audit") == {"Pages": ["Access / Audit log"]}
    assert found(author, "audit") == found(author, " ") == found(author, "%") == {}
    member.refused(403, "GET", "/find?query=tide")

    page = author.browser.get("/admin/search/?query=tide")
    assert "tide-checks" in words(page) and "Tide &lt;b&gt;" in page.text
    only = author.browser.get("/admin/search/?query=night")
    assert only.url == f"/admin/agents/agent/{Agent.objects.get(name='tide-desk-night').id}/change/"


def test_names_are_found_as_the_console_writes_them(admin, author, world):
    world.agent(name="tide-desk", by=author, model=(model := world.model()))
    Document.objects.create(scope="/harbour/north", source="tables.pdf")
    admin.api("POST", "/users", {"username": "keeper", "email": "light@7seas.example"})
    assert found(author, model) == {"Models": [model]}
    for typed in ("tide-desk@1", "tide-desk@draft"):
        assert found(author, typed) == {"Agents": ["tide-desk"]}
    title = "tables.pdf, in /harbour/north"
    for typed in ("/harbour/north", "north tables", "/harbour/north/tables.pdf", title):
        assert found(author, typed) == {"Documents": [title]}
    timing = {"cron": "0 6 * * *", "timezone": "UTC"}
    author.api(
        "POST", "/schedules", {"name": "dawn", "agent": "tide-desk", "input": "Hi", **timing}
    )
    assert found(author, "dawn") == {"Schedules": ["dawn"]}
    assert found(author, "password") == {"Pages": ["Your account / Password and time zone"]}
    assert found(admin, "light@7seas") == {"People": ["keeper"]}
    assert found(admin, ":") == found(admin, "@1") == {}
    assert list(found(admin, "/")) == ["Pages"]


def test_a_run_is_found_by_its_id_or_agent_and_never_by_its_words(
    admin, author, outsider, member, world
):
    agent = Agent.objects.get(name=world.agent(name="desk", by=author))
    run = Run.objects.create(
        conversation=Conversation.objects.create(owner=member.user),
        user=member.user,
        agent=agent,
        agent_name="desk",
        revision=1,
        prompt_version=1,
        text="Low water is at noon.",
    )
    entries = AuditEntry.objects.filter(kind="run")
    for typed in (str(run.id), run.id.hex[:6].upper(), str(run), f"/runs/run/{run.id}/change/"):
        assert found(author, typed) == {"Runs": [str(run)]}, typed
    assert found(outsider, str(run.id)) == found(admin, "water") == {}
    assert found(admin, f"{int(run.id.hex[:6], 16) ^ 1:06x}") == {}
    for typed in ("Runs of desk", "desk runs"):
        assert (found(author, typed), found(outsider, typed)) == ({"Pages": ["Runs of desk"]}, {})
    assert str(run.id) in author.browser.get("/admin/search/?query=desk+runs", follow=True).text
    assert not entries.exists()


def test_many_matches_are_cut_and_cost_no_more_queries(admin):
    def search():
        with CaptureQueriesContext(connection) as made:
            (group,) = admin.api("GET", "/find?query=chart-")["results"]
        return len(group["found"]), group["has_more"], len(made)

    Document.objects.create(scope="/", source="chart-first")
    search()
    *_, queries = search()
    Document.objects.bulk_create(Document(scope="/", source=f"chart-{n}") for n in range(20))
    assert search() == (8, True, queries)


@pytest.mark.parametrize("query", ["x" * 201, "x " * 11])
def test_too_long_a_search_is_refused(author, query):
    assert "at most" in author.refused(400, "GET", f"/find?query={query}")
    assert "at most" in words(author.browser.get("/admin/search/", {"query": query}))
