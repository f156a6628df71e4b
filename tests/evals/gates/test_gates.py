import pytest
from django.db import IntegrityError, connection

from agents.models import Agent
from core.accounts.models import AuditEntry
from evals.gates.ruling import percent
from evals.models import Gate, Suite
from tests.support.console import errors_of, submit, words
from tests.support.scripted import script

GATE, PUBLISH = "/agents/desk/gate", "/agents/desk/publish"


class Desk:
    """An author's agent, with a suite that expects a 4 and a 9."""

    def __init__(self, world, author, run_jobs):
        self.world, self.author, self.run_jobs = world, author, run_jobs
        shared = {"visibility": "org", "organization": "meridian"}
        world.agent(script({"text": "It is 4."}), name="desk", by=author, **shared)
        author.api("POST", "/suites", {"name": "sums", "agent": "desk"})
        self.cases = [self.add("Two and two?", "4"), self.add("Three threes?", "9")]
        self.id = Agent.objects.get(name="desk").id

    def add(self, question, answer=None):
        case = {"input": question, "expected": {"answer": answer}}
        return self.author.api("POST", "/suites/sums/cases", [case])["ids"][0]

    def say(self, text):
        self.world.edit("desk", by=self.author, description=script({"text": text}))

    def run(self, **request):
        self.author.api("POST", "/suites/sums/runs", request)
        self.run_jobs()

    @property
    def ruling(self):
        """Its code. A publish is refused whenever the ruling says that it will be."""
        ruling = self.author.api("GET", GATE)["ruling"]
        if not ruling["allowed"]:
            error = self.author.send("POST", PUBLISH, {}).json()["error"]
            assert error["code"] == "gate_failed" and ruling["message"] in error["message"]
        return ruling["code"]

    @property
    def published(self):
        return Agent.objects.get(id=self.id).published


@pytest.fixture
def desk(world, author, run_jobs):
    return Desk(world, author, run_jobs)


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)


def test_only_the_latest_whole_run_of_the_suite_as_it_is_counts(desk, author, world):
    author.api("PUT", GATE, {"suite": "sums", "min_score": 1})
    assert (desk.published, desk.ruling) == (1, "published_before")
    desk.say("It is 4, surely.")
    desk.run(cases=desk.cases[:1])
    desk.run(model=world.model("other"))
    assert desk.ruling == "not_run"
    desk.run()
    assert "50% for answer, and needs 100%" in author.refused(409, "POST", PUBLISH, {})
    desk.say("4 or 9.")
    desk.run()
    assert desk.ruling == "passed"

    added = desk.add("Hello")
    assert desk.ruling == "outdated"
    author.api("DELETE", f"/suites/sums/cases/{added}")
    assert desk.ruling == "passed"
    sql("""UPDATE evals_case SET expected = '{"answer": "4"}'""")
    assert desk.ruling == "outdated"
    added = desk.add("Hello")
    desk.run()
    assert desk.ruling == "unscored"
    author.api("DELETE", f"/suites/sums/cases/{added}")
    assert desk.ruling == "outdated"

    judge = world.agent(script({"text": '{"score": 1, "reason": "Fine."}'}), by=author)
    author.api("PATCH", "/suites/sums", {"judge": judge})
    desk.run()
    assert desk.ruling == "passed"
    author.api("POST", f"/agents/{judge}/publish", {})
    world.edit(judge, by=author, description=script({"text": "Looks good to me."}))
    assert desk.ruling == "passed"
    author.api("POST", f"/agents/{judge}/publish", {})
    assert desk.ruling == "outdated"
    desk.run()
    author.api("PUT", GATE, {"suite": "sums", "min_score": 0})
    assert desk.ruling == "unscored"
    author.api("PUT", "/suites/sums/cases", [])
    assert (desk.ruling, desk.published) == ("no_cases", 1)


def test_a_case_that_names_only_a_route_is_held_to_that_route(desk, author):
    author.api("PUT", GATE, {"suite": "sums", "min_score": 1})
    desk.say("Hello.")
    for tools, ruling in [(["add"], "below_minimum"), ([], "passed")]:
        author.api("PUT", "/suites/sums/cases", [{"input": "Hi", "expected": {"tools": tools}}])
        desk.run()
        assert desk.ruling == ruling


def test_what_moves_a_gates_bar_is_in_the_suites_history(desk, author):
    first, second = desk.cases
    desk.run()
    (eval_run,) = author.listed("/eval-runs", "id")
    author.api("DELETE", f"/eval-runs/{eval_run}")
    sql("""UPDATE evals_case SET expected = '{"answer": "4"}'""")
    author.api("DELETE", f"/suites/sums/cases/{first}")
    imported = author.api("POST", "/suites/sums/cases", [{"input": "A"}, {"input": "B"}])["ids"]
    history = AuditEntry.objects.filter(kind="suite", subject_id=Suite.objects.get().id)
    assert list(history.values_list("actor", "changes")[:4]) == [
        ("author", {"cases_added": [None, imported]}),
        ("author", {"cases_deleted": [None, [first]]}),
        ("", {"cases_edited": [None, [second]]}),
        ("author", {"runs_deleted": [None, [eval_run]]}),
    ]


def test_a_passing_case_may_not_regress_and_the_page_runs_what_is_missing(desk, author):
    page = f"/admin/agents/agent/{desk.id}/change/"
    form = {"suite": Suite.objects.get().id, "min_score": "50", "no_regressions": "on"}
    add = f"/admin/evals/gate/add/?agent={desk.id}"
    assert "sums" in words(author.browser.get(add))
    assert "min_score" in errors_of(submit(author, add, **form | {"min_score": "101"}))
    assert "at least 50% on the suite sums" in words(submit(author, add, **form))
    assert author.api("PUT", GATE, {"suite": "sums", "min_score": 0.5})["no_regressions"]

    desk.say("It is 9.")
    desk.run()
    assert desk.ruling == "no_baseline"
    for _ in range(2):
        author.browser.post(f"/admin/evals/gate/{Gate.objects.get().id}/run/", {"revision": 2})
    assert author.listed("/suites/sums/runs", "revision") == [1, 2]
    assert "The suite sums is running" in words(author.browser.get(page))
    desk.run_jobs()
    assert desk.ruling == "regressed"
    shown = words(submit(author, f"/admin/agents/agent/{desk.id}/publish/", revision=2))
    assert "fails 1 case that revision 1 passes: “Two and two?”" in shown
    assert "See the failing cases" in shown and "Override" not in shown

    desk.say("4 or 9.")
    desk.run()
    assert "The gate allows revision 3" in words(author.browser.get(page))
    assert author.api("POST", PUBLISH, {})["published"] == 3


def test_every_door_is_held_and_only_an_admin_overrides(
    desk, author, admin, member, outsider, world
):
    other = world.agent(by=author)
    others = author.api("POST", "/suites", {"name": "others", "agent": other})["id"]
    author.refused(404, "GET", GATE)
    for bad in [{"suite": "others"}, {"suite": "none"}, {"min_score": 1.1}, {"min_score": "NaN"}]:
        body = {"suite": "sums", "min_score": 1} | bad
        assert next(iter(bad)) in author.refused(400, "PUT", GATE, body)
    assert desk.published is None
    author.api("PUT", GATE, author.api("PUT", GATE, {"suite": "sums", "min_score": 1}))
    for method in ("GET", "PUT", "DELETE"):
        member.refused(403, method, GATE, {"suite": "sums", "min_score": 0})
        outsider.refused(404, method, GATE, {"suite": "sums", "min_score": 0})
    author.refused(409, "DELETE", "/suites/sums")

    desk.say("It is 5.")
    assert "Remove the gate" in admin.refused(409, "POST", "/agents/desk/unpublish", {})
    assert "Remove the gate" in words(submit(admin, f"/admin/agents/agent/{desk.id}/unpublish/"))
    author.api("PUT", "/agents/desk", author.api("GET", "/agents/desk") | {"published": 2})
    author.refused(400, "PUT", "/agents/desk/document", {"published": 2})
    for value in ("2", "NULL"):
        with pytest.raises(IntegrityError, match="has a gate"):
            sql(f"UPDATE agents_agent SET published = {value} WHERE name = 'desk'")
    page = f"/admin/evals/gate/{Gate.objects.get().id}"
    author.refused(403, "POST", PUBLISH, {"override": True, "reason": "Urgent"})
    assert author.browser.post(f"{page}/override/", {"reason": "Urgent"}).status_code == 403
    assert outsider.browser.get(f"{page}/change/").status_code == 404
    assert "reason" in admin.refused(400, "POST", PUBLISH, {"override": True, "reason": " "})
    admin.refused(409, "POST", PUBLISH, {"reason": "A reason alone is no override"})
    assert desk.published == 1

    admin.api("POST", PUBLISH, {"override": True, "reason": "Outage"})
    desk.say("It is 6.")
    assert "Publish anyway" in words(admin.browser.get(f"{page}/change/"))
    assert "Say why" in words(submit(admin, f"{page}/override/", revision=3))
    submit(admin, f"{page}/override/", revision=3, reason="Still out")
    assert author.api("POST", PUBLISH, {"revision": 1})["published"] == 1
    sql("UPDATE agents_agent SET published = 2 WHERE name = 'desk'")

    author.api("PUT", GATE, {"suite": "sums", "min_score": 0.2})
    author.api("DELETE", GATE)
    removed, lowered, second, first, _ = AuditEntry.objects.filter(kind="gate")
    assert (removed.actor, removed.action, removed.subject) == ("author", "delete", "desk")
    assert (lowered.actor, lowered.changes) == ("author", {"min_score": [1, 0.2]})
    assert (first.actor, first.changes["published"]) == ("admin", [1, 2])
    assert [entry.changes["reason"][1] for entry in (first, second)] == ["Outage", "Still out"]
    assert author.api("POST", "/agents/desk/unpublish", {})["published"] is None

    Gate.objects.create(agent=Agent.objects.get(name=other), suite_id=others, min_score=1)
    assert Agent.objects.get(name=other).published == 1


def test_it_warns_of_unpublished_agents_at_any_depth(desk, author, admin, world):
    world.agent(name="hidden")
    world.agent(name="scout", sub_agents=["hidden", "desk"], visibility="public")
    world.edit("desk", by=author, sub_agents=["scout"])

    def warned(person):
        gate = person.api("PUT", GATE, {"suite": "sums", "min_score": 1})
        return [warning["message"].partition(" has ")[0] for warning in gate["warnings"]]

    assert warned(author) == ["The sub-agent scout", "A deeper agent"]
    admin.api("POST", "/agents/scout/publish", {})
    assert warned(admin) == ["The sub-agent hidden"]
    admin.api("POST", "/agents/hidden/publish", {})
    assert warned(admin) == []


def test_a_score_never_reads_as_more_than_it_is():
    assert [percent(score) for score in (0.29, 0.79999, 1, 0)] == ["29%", "79.9%", "100%", "0%"]
