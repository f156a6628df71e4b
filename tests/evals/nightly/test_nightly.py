import pytest
from django.utils import timezone

from core.jobs.schedules.ticking import tick
from evals.models import EvalRun
from tests.support.console import words
from tests.support.schedules import come_due, firings, suite_of
from tests.support.scripted import script


def says(text):
    return script({"text": text})


@pytest.fixture
def desk(world, author):
    agent = world.agent(says("red green"), name="desk", by=author, organization="meridian")
    suite = suite_of(author, agent, apple="red", lime="green", sky="blue")
    author.api("POST", "/schedules", {"name": "nightly", "cron": "@daily", "suite": "desk"})
    return suite


@pytest.fixture
def night(run_jobs):
    def pass_night():
        come_due()
        run_jobs()
        tick(timezone.now())
        run_jobs()
        return EvalRun.objects.first()

    return pass_night


def test_it_watches_what_callers_get_and_says_what_broke_and_who_changed_it(
    desk, night, world, author, teammate, admin, run_jobs
):
    author.api("POST", "/agents/desk/publish", {})
    first = night()
    world.edit("desk", by=teammate, description=says("red blue"))
    assert (night().revision, author.listed("/notices", "id")) == (first.revision, [])

    admin.api("POST", "/agents/desk/publish", {})
    author.api("POST", "/suites/desk/runs", {})
    run_jobs()
    worse = night()
    (notice,) = author.api("GET", "/notices")["results"]
    assert notice["title"] == "The suite desk regressed: 1 case no longer passes"
    assert f"revision {worse.revision}" in notice["body"]
    assert "made by teammate" in notice["body"] and "published by admin" in notice["body"]
    assert notice["data"]["cases"] == [desk.cases.get(name="lime").id]
    assert teammate.listed("/notices", "title") == [notice["title"]]
    comparison, *others = (author.browser.get(link["url"]) for link in notice["links"])
    assert "lime" in words(comparison) and {page.status_code for page in others} == {200}
    assert firings(author)[0]["note"] == "1 case no longer passes."

    night()
    assert len(author.listed("/notices", "id")) == 1
    page, earlier = f"/account/notices/{notice['id']}/", notice["data"]["earlier_revision"]
    for shown in (author.browser.get(page), comparison):
        assert f"Take callers back to revision {first.revision}" in words(shown)
    author.api("POST", "/agents/desk/publish", {"revision": earlier})
    assert f"get revision {first.revision}, not revision" in words(author.browser.get(page))
    assert "At 00:00 every day" in words(
        author.browser.get(f"/admin/evals/suite/{desk.id}/change/")
    )


def test_callers_are_not_led_back_to_a_model_that_is_switched_off(
    desk, night, world, author, admin
):
    first, retired = night(), desk.agent.config.model
    world.edit("desk", by=author, model=world.model(), description=says("red blue"))
    night()
    (notice,) = author.listed("/notices", "id")
    editor = f"/admin/agents/agent/{desk.agent_id}/change/"

    admin.api("PATCH", f"/models/{retired.id}", {"enabled": False})
    page = words(author.browser.get(f"/account/notices/{notice}/"))
    assert f"uses {retired}, which is switched off" in page and "Take callers back" not in page
    assert "Callers get no answer" not in words(author.browser.get(editor))
    publish = editor.replace("change", "publish")
    history = author.browser.post(publish, {"revision": first.revision}, follow=True)
    for shown in (history, author.browser.get(editor)):
        assert f"no answer, since revision {first.revision} uses {retired}" in words(shown)

    admin.api("PATCH", f"/models/{retired.id}", {"enabled": True})
    assert "Callers get no answer" not in words(author.browser.get(editor))


def test_a_night_that_says_nothing_is_a_failure_and_hides_no_regression(
    desk, night, world, author, run_jobs
):
    author.api("POST", "/suites/desk/runs", {})
    run_jobs()
    world.edit("desk", description=script({"status": 401}))
    night()
    world.edit("desk", description=script({"status": 400}))
    night()
    world.edit("desk", description=says("green"))
    desk.judge_id = world.edit(world.agent(says("Fine.")), visibility="public")["id"]
    desk.save()
    night()
    desk.judge = None
    desk.save()

    come_due()
    run_jobs()
    EvalRun.objects.first().delete()
    night()
    codes = [(each["error"] or {}).get("code") for each in firings(author)]
    assert codes == [None, "cancelled", "judge_failed", "agent_failed", "provider_auth"]
    assert author.listed("/notices", "type") == ["suite.regressed", *["schedule.failed"] * 3]


def test_callers_are_not_taken_back_to_a_draft_that_they_never_had(
    desk, night, world, author, run_jobs
):
    author.api("POST", "/agents/desk/publish", {})
    world.edit("desk", description=says("red green blue"))
    author.api("POST", "/suites/desk/runs", {})
    run_jobs()
    world.edit("desk", description=says("red"))
    author.api("POST", "/agents/desk/publish", {})
    night()
    (notice,) = author.listed("/notices", "id")
    page = words(author.browser.get(f"/account/notices/{notice}/"))
    assert "The run before tried revision 2" in page and "Take callers back" not in page
