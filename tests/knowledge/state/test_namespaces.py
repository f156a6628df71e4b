"""Namespaces over REST and on the State page."""

import csv
import io

import pytest
from asgiref.sync import async_to_sync

from core.accounts.models import AuditEntry
from knowledge.state import keeper
from knowledge.state.models import Namespace
from knowledge.state.results import Availability
from knowledge.state.statements import execute
from tests.support.console import errors_of, submit, words

LIST = "/admin/state/namespace/"


@pytest.fixture
def desk(world, author):
    world.agent(name="clerk", by=author, state={"namespace": "desk", "rows": 1})
    namespace = Namespace.objects.get()
    async_to_sync(execute)(
        namespace,
        """CREATE TABLE "a/b" ("=x" text, n numeric, j jsonb);
        INSERT INTO "a/b" VALUES ('=1+1', -1.50, '{"k": 0.10}'),
            ('é"<b>', 12345678901234567890, NULL), (NULL, NULL, '"@a"');
        CREATE VIEW desk_who AS SELECT current_username(), "=x" FROM "a/b" ORDER BY n;
        COMMENT ON VIEW desk_who IS '<i>Who</i>';
        CREATE VIEW broken AS SELECT 1 / 0""",
    )
    return namespace


def rows_of(response):
    assert response["Content-Disposition"] == 'attachment; filename="a_b.csv"'
    return list(csv.reader(io.StringIO(response.getvalue().decode("utf-8-sig"))))


def test_contents_block_and_export(desk, world, author, outsider, member):
    held = author.api("GET", "/namespaces/desk/contents")
    kinds = {each["name"]: each["kind"] for each in held["relations"]}
    assert kinds == {"a/b": "table", "broken": "view", "desk_who": "view"}
    assert 0 < held["bytes"] < held["max_bytes"]

    seen = author.api("GET", "/namespaces/desk/block?agent=clerk")["text"]
    assert "| author | =1+1 |\n… +1 or more rows" in seen
    assert "| null | null |" in author.api("GET", "/namespaces/desk/block")["text"]
    plain = world.agent(by=author)
    assert "does not keep" in author.refused(400, "GET", f"/namespaces/desk/block?agent={plain}")

    assert rows_of(author.send("GET", "/namespaces/desk/export?relation=a/b")) == [
        ["'=x", "n", "j"],
        ["'=1+1", "-1.50", '{"k": 0.10}'],
        ['é"<b>', "'12345678901234567890", ""],
        ["", "", "'@a"],
    ]
    assert AuditEntry.objects.get(action="read").subject == "desk.a/b"
    assert "22012" in author.refused(409, "GET", "/namespaces/desk/export?relation=broken")
    author.refused(404, "GET", "/namespaces/desk/export?relation=pg_class")
    assert "relation" in author.refused(400, "GET", "/namespaces/desk/export")
    assert author.api("GET", "/namespaces/desk/used-by")["agents"] == ["clerk"]
    for route in ("", "/contents", "/block", "/export?relation=a/b", "/used-by"):
        outsider.refused(404, "GET", f"/namespaces/desk{route}")
    author.refused(404, "GET", "/namespaces/%00/block")
    assert member.listed("/namespaces") == []


def test_sharing_resetting_and_deleting(desk, world, author, outsider, member):
    path = "/namespaces/desk"
    assert "no author “member”" in author.refused(400, "PATCH", path, {"shared_with": ["member"]})
    assert "cannot change" in author.refused(400, "PATCH", path, {"name": "other"})
    author.refused(409, "POST", "/namespaces", {"name": "desk"})
    shared = author.api("PATCH", path, {"shared_with": ["outsider"]})
    assert shared["shared_with"] == ["outsider"] and author.api("PUT", path, shared) == shared
    assert outsider.api("GET", f"{path}/contents")["relations"]
    for method, route in [("POST", "/reset"), ("PATCH", ""), ("DELETE", "")]:
        outsider.refused(403, method, path + route, {})

    author.api("POST", f"{path}/reset")
    assert author.api("GET", f"{path}/contents")["relations"] == []
    assert AuditEntry.objects.filter(kind="namespace", action="update", actor="author").exists()

    assert "in use" in author.refused(409, "DELETE", path)
    world.edit("clerk", by=author, state=None)
    restored = author.api("POST", "/agents/clerk/rollback", {"revision": 1})
    assert restored and author.api("GET", f"{path}/used-by")["agents"] == ["clerk"]
    world.edit("clerk", by=author, state=None)
    assert keeper.was_used(desk)
    author.api("DELETE", path)
    assert not keeper.was_used(desk)
    assert "“desk”" in author.refused(409, "POST", "/agents/clerk/rollback", {"revision": 1})


def test_the_page(desk, world, author, outsider):
    page = f"{LIST}{desk.pk}"
    listed = author.browser.get(LIST)
    assert "KB" in words(listed) and "delete_selected" not in listed.text
    assert "Namespaces" not in words(listed)
    shown = author.browser.get(f"{page}/change/")
    assert "As clerk would see it" in words(shown) and "| author | =1+1 |" in words(shown)
    assert "<i>Who" not in shown.text and shown.text.count('id="block"') == 1
    assert len(rows_of(author.browser.get(f"{page}/export/?relation=a%2Fb"))) == 4

    assert errors_of(submit(author, f"{page}/change/", authors="outsider, nobody")) == {
        "authors": ["There is no author “nobody”."]
    }
    submit(author, f"{page}/change/", authors=" outsider; ")
    theirs = words(outsider.browser.get(f"{page}/change/"))
    assert "nobody calling" in theirs and "Reset" not in theirs
    assert outsider.browser.post(f"{page}/reset/").status_code == 403

    author.api("POST", "/agents/clerk/publish", {})
    world.edit("clerk", by=author, state={"namespace": "next"})
    drafted = author.browser.get(f"{LIST}{Namespace.objects.get(name='next').pk}/change/")
    assert "As clerk@draft would see it" in words(drafted) and "no next_* views" in words(drafted)

    assert "cannot be undone" in words(author.browser.get(f"{page}/reset/"))
    assert "None yet" in words(submit(author, f"{page}/reset/"))


def test_admins_set_the_installations_budget(admin, author, member):
    member.refused(403, "GET", "/state-budget")
    author.refused(403, "PATCH", "/state-budget", {"rows": 1})
    assert author.browser.post(f"{LIST}budget/", {"rows": 1}).status_code == 403
    for bad in ({"rows": -1}, {"views": 101}, {"view": 1}):
        assert next(iter(bad)) in admin.refused(400, "PATCH", "/state-budget", bad)
    assert "up to 10 views, 5 rows" in words(submit(admin, f"{LIST}budget/", rows=5))
    budget = admin.api("PATCH", "/state-budget", {"chars": 900})
    assert (budget["views"], budget["rows"], budget["chars"]) == (None, 5, 900)
    assert AuditEntry.objects.filter(kind="state budget", actor="admin").count() == 2


def test_when_it_is_off_the_console_says_what_to_grant(author, monkeypatch):
    remedy = "ALTER ROLE managed CREATEROLE;"
    monkeypatch.setattr(keeper, "availability", lambda: Availability(False, "It lacks.", remedy))
    assert remedy in words(submit(author, f"{LIST}add/", name="desk"))
    assert remedy in words(author.browser.get(LIST))
    status = author.api("GET", "/state")
    assert status == {"available": False, "reason": "It lacks.", "remedy": remedy}
    for route in ("contents", "block", "export?relation=t"):
        assert remedy in author.refused(409, "GET", f"/namespaces/desk/{route}")
    author.api("DELETE", "/namespaces/desk")
