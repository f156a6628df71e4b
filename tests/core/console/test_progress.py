from concurrent.futures import ThreadPoolExecutor

import pytest
import redis
from django.contrib.auth.models import AnonymousUser
from django.db import connection

from core import progress
from core.console import progress as pages
from core.progress import Stage
from evals.suites import services as suites
from knowledge.catalog.models import Source
from knowledge.catalog.storage import rows
from providers.models import LanguageModel
from tests.support.console import submit, words
from tests.support.schedules import suite_of
from tests.support.sources import as_file, held

CASES = "input,answer\nOne?,1\nTwo?,2\nThree?,3\n"


def asked_by(person):
    """From another thread, as the page asks on another connection."""

    def ask():
        try:
            return person.browser.get("/progress/ticket").json()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(ask).result()


@pytest.fixture
def shown(monkeypatch):
    """The last count of each stage that pages were given, in the order in which they began."""
    counts, show = {}, pages._Board.show

    def noting(board, stage):
        counts[stage.doing] = (stage.done, stage.total)
        show(board, stage)

    monkeypatch.setattr(pages._Board, "show", noting)
    return counts


@pytest.fixture
def importing(world, author):
    return f"/admin/evals/suite/{suite_of(author, world.agent(by=author)).id}/import-cases/"


def test_a_stage_is_counted_at_its_start_and_end_and_only_now_and_then_between(monkeypatch):
    clock = iter([0, 0.1, 0.25, 0.3, 0.5])
    monkeypatch.setattr(progress, "time", type("Clock", (), {"monotonic": clock.__next__}))
    stages = []
    with progress.watched_by(stages.append):
        assert "".join(progress.each(iter("abcde"), "Spelling")) == "abcde"
        assert list(progress.batches("abcde", 2, "Pairing")) == ["ab", "cd", "e"]
        assert list(progress.batches("ab", 2, "Too little to count")) == ["ab"]
    progress.report(Stage("Unwatched"))
    spelling = [Stage("Spelling", done) for done in (0, 2, 4, 5)]
    assert stages == spelling + [Stage("Pairing", done, 5) for done in (2, 4, 5)]


def test_only_its_sender_sees_a_request_and_only_while_it_lasts(
    importing, author, admin, monkeypatch
):
    seen, store = [], suites.store_cases

    def looking_first(cases):
        seen.extend([asked_by(author), asked_by(admin)])
        store(cases)

    monkeypatch.setattr(suites, "store_cases", looking_first)
    submit(author, importing, file=as_file(CASES), progress="ticket")
    assert seen == [{"doing": "Checking cases", "done": 3, "total": 3}, None]
    assert asked_by(author) is None


def test_asking_with_a_session_that_was_just_replaced_does_not_delete_the_cookie(author, settings):
    author.browser.session.cycle_key()
    answer = author.browser.get("/progress/ticket")
    assert answer.status_code == 302 and settings.SESSION_COOKIE_NAME not in answer.cookies


@pytest.mark.parametrize("path", ["/admin/login/", "/api/v1/runs"])
def test_the_body_of_a_stranger_or_a_program_is_left_unread(rf, path):
    request = rf.post(path, {"progress": "ticket"})
    request.user = AnonymousUser()
    assert b"ticket" in pages.watch_progress(lambda request: request.read())(request)


def test_work_goes_on_without_redis_and_waits_for_it_once(importing, author, monkeypatch, tmp_path):
    tries = []

    def absent():
        tries.append(True)
        return redis.from_url(f"unix://{tmp_path}/none")

    monkeypatch.setattr(pages, "blocking_redis", absent)
    page = submit(author, importing, file=as_file(CASES), progress="ticket")
    assert "Imported 3 cases" in words(page) and len(tries) == 1
    assert asked_by(author) is None


def test_an_import_counts_its_cases_and_answers_the_pages_script(
    importing, author, shown, monkeypatch
):
    def send(table):
        sent = {"file": as_file(table), "progress": "ticket"}
        return author.browser.post(importing, sent, headers={"Accept": "application/json"}).json()

    monkeypatch.setattr(suites, "BATCH", 2)
    assert send(CASES) == {"next": importing.replace("import-cases", "change")}
    assert list(shown.items()) == [
        ("Working", (0, 0)),
        ("Reading rows", (4, 0)),  # with the header, and counted in the child process
        *((doing, (3, 3)) for doing in ("Reading cases", "Checking cases", "Saving cases")),
    ]
    assert "It has no cases" in send("input\n")["refusal"]


def test_an_upload_counts_its_rows(author, shown, monkeypatch):
    monkeypatch.setattr(rows, "BLOCK_BYTES", 5)  # which cuts lines, and letters too
    author.api("PUT", "/sources/ops", {"datasets": []})
    page = f"/admin/catalog/source/{Source.objects.get().pk}/upload/"
    submit(author, page, file=as_file("id,town\na,Zürich\nb,Köln\nc,東京\n"), progress="ticket")
    assert shown["Checking rows"] == shown["Saving rows"] == (3, 3)
    assert [town for _, town in held("ops", "rows")] == ["Zürich", "Köln", "東京"]


def test_a_move_counts_its_agents(world, author, shown):
    old, new = world.model("old"), world.model("new")
    for _ in range(2):
        world.agent(by=author, model=old)
    page = f"/admin/providers/languagemodel/{LanguageModel.objects.named(old).id}/replace/"
    submit(author, f"{page}?successor={new}", move="", progress="ticket")
    assert shown == {"Working": (0, 0), "Writing revisions": (0, 0), "Moving agents": (2, 2)}


def test_a_view_that_refuses_unknown_keys_is_not_shown_the_ticket(admin, shown):
    export = admin.browser.get("/admin/usage.csv?by=agent&progress=ticket")
    assert export["Content-Type"].startswith("text/csv") and "Working" in shown
