import csv
import io

from django.db import connection
from django.test.utils import CaptureQueriesContext

from evals.models import Case, CaseResult, EvalRun, Suite, Trial
from tests.support.console import submit, words
from tests.support.scripted import script

PRICES = {"input_usd_per_million": "1000", "output_usd_per_million": "0"}


def saying(text, tokens=100):
    return script({"text": text, "usage": {"input": tokens, "output": 1}})


def suite_of(person, agent, *expected):
    person.api("POST", "/suites", {"name": "sums", "agent": agent})
    cases = [{"input": f"Question {n}", "expected": each} for n, each in enumerate(expected)]
    person.api("POST", "/suites/sums/cases", cases)
    return Suite.objects.get(name="sums")


def path_of(started):
    return f"/comparisons/{started['before']['id']}/{started['after']['id']}"


def test_a_draft_is_compared_with_what_is_published(world, admin, outsider, run_jobs):
    agent = world.agent(saying("It is 4."), model=world.model(**PRICES))
    admin.api("POST", f"/agents/{agent}/publish", {})
    suite = suite_of(admin, agent, {"contains": ["is"]}, *[{"answer": "4"}] * 7)
    assert "is the published one" in admin.refused(409, "POST", "/suites/sums/comparisons", {})
    world.edit(agent, description=saying("=It is <b>5</b>.", tokens=50))
    admin.refused(400, "POST", "/suites/sums/comparisons", {"before": {"revision": 9}})
    admin.refused(400, "POST", "/suites/sums/comparisons", {"revision": 1})
    assert not EvalRun.objects.exists()

    started = admin.api("POST", "/suites/sums/comparisons", {})
    assert [started[side]["revision"] for side in ("before", "after")] == [1, 2]
    assert started["verdict"] is None
    run_jobs()
    path, before, after = path_of(started), started["before"]["id"], started["after"]["id"]
    found = admin.api("GET", path)
    assert (found["verdict"], found["counts"]["regressed"], found["notes"]) == ("worse", 7, [])
    assert "costs less" in found["advice"] and "7 cases that stopped passing" in found["advice"]
    answer, cost = found["differences"]["answer"], found["differences"]["cost_usd"]
    assert (answer["before"], answer["after"], answer["mean"]) == (1, 0.125, -0.875)
    assert (cost["mean"], cost["verdict"]) == ("-0.05", "better") and answer["high"] < 0
    assert admin.api("GET", f"/comparisons/{after}/{before}")["verdict"] == "better"
    assert admin.api("GET", f"/comparisons/{after}/{after}")["verdict"] == "noise"

    page = admin.api("GET", f"{path}/cases?limit=7")
    rest = admin.api("GET", page["next"].partition("/api/v1")[2])
    assert (rest["results"][0]["change"], rest["next"]) == ("same", None)
    assert admin.listed(f"{path}/cases?change=same", "change") == ["same"]
    first = page["results"][0]
    assert {"kind": "removed", "text": "4"} in first["diff"]
    assert admin.api("GET", f"/runs/{first['after']['trial']['run']}")["revision"] == 2

    url = f"/admin/evals/evalrun/{after}/compare/?before={before}"
    shown = admin.browser.get(url)
    assert "Worse Revision 2 falls behind revision 1 on answer" in words(shown)
    assert "<del>4</del>" in shown.text and "<b>5</b>" not in shown.text
    assert f"/admin/runs/run/{first['before']['trial']['run']}/" in shown.text
    assert "Question 3" not in words(admin.browser.get(f"{url}&q=question+2"))

    exported = b"".join(admin.send("GET", f"/eval-runs/{after}/export")).decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(exported)))
    assert [row["standing"] for row in rows] == ["passed", *["failed"] * 7]
    assert (rows[1]["text"], rows[1]["answer_score"]) == ("'=It is <b>5</b>.", "0.0")

    for each in (path, f"{path}/cases", f"/eval-runs/{after}/export"):
        outsider.refused(404, "GET", each)
    outsider.refused(404, "POST", "/suites/sums/comparisons", {})
    assert outsider.browser.get(url).status_code == 404
    afresh = f"/admin/evals/evalrun/compare-suite/{suite.id}/"
    assert outsider.browser.post(afresh).status_code == 404
    admin.refused(404, "GET", f"/comparisons/{10**30}/{after}")
    admin.refused(400, "GET", f"{path}/cases?change=odd")

    edited, *kept = suite.cases.values_list("id", flat=True)[1:4]
    Case.objects.filter(id=edited).update(expected={"answer": "5"})
    few = admin.api("POST", "/suites/sums/runs", {"cases": [edited, *kept]})
    run_jobs()
    found = admin.api("GET", f"/comparisons/{before}/{few['id']}")
    assert (found["verdict"], found["differences"]["answer"]["cases"]) == ("too_few", 2)
    assert [note["code"] for note in found["notes"]] == ["cases_edited", "cases_differ"]
    shown = admin.browser.get(f"/admin/evals/evalrun/{few['id']}/compare/?before={before}")
    assert "edited between the runs, so its scores are not compared" in words(shown)

    plot = admin.browser.get(f"/admin/evals/suite/{suite.id}/change/").text
    assert ">r1</text>" in plot and ">r2</text>" in plot and plot.count("&#10;Answer: ") == 2


def test_another_model_is_tried_cancelled_and_resumed_in_the_console(world, admin, run_jobs):
    agent, other = world.agent(saying("It is 4.")), world.model("other")
    suite = suite_of(admin, agent, {"answer": "4"}, {"answer": "4", "tools": ["stock"]}, {})
    afresh = f"/admin/evals/evalrun/compare-suite/{suite.id}/"
    assert "There is no model" in words(submit(admin, afresh, model="no:such"))
    assert "Trying both" in words(submit(admin, afresh, model=other, repeats=2))
    tried = EvalRun.objects.get(model=other)
    base = f"/admin/evals/evalrun/{tried.id}"
    assert "Cancelled by admin" in words(submit(admin, f"{base}/cancel/"))
    assert "Enter a number" in words(submit(admin, f"{base}/resume/", max_cost_usd="much"))
    assert "0 of 6 answered" in words(submit(admin, f"{base}/resume/"))
    run_jobs()

    shown = words(admin.browser.get(f"{base}/change/"))
    assert "Passed 1 of 3" in shown and "1 unscored" in shown and "repeat 2 of 2" in shown
    assert shown.index("missing stock") < shown.index("Question 2") < shown.index("Question 0")
    assert "Question 1" not in words(admin.browser.get(f"{base}/change/?show=passed&page=9"))
    assert f"revision 1 with {other}" in words(admin.browser.get("/admin/evals/evalrun/"))

    own = EvalRun.objects.get(model="")
    pages = [f"{base}/change/", f"{base}/compare/?before={own.id}", "/admin/evals/evalrun/"]
    pages.append(f"/admin/evals/suite/{suite.id}/change/")
    with_few = [queries_of(admin, page) for page in pages]
    for eval_run in (own, tried):
        multiply(eval_run)
    assert [queries_of(admin, page) for page in pages] == with_few
    assert "26 to 33 of 33" in words(admin.browser.get(f"{base}/change/?page=2"))

    tried.results.update(input=[{"said": "By plain SQL"}])
    assert all("By plain SQL" in admin.browser.get(page).text for page in pages[:2])

    assert "cannot be undone" in words(admin.browser.get(f"{base}/delete/"))
    submit(admin, f"{base}/delete/")
    assert not EvalRun.objects.filter(id=tried.id).exists()


def queries_of(person, page):
    with CaptureQueriesContext(connection) as queries:
        assert person.browser.get(page).status_code == 200
    return len(queries)


def multiply(eval_run):
    """Gives it thirty more cases, and its suite another run like it."""
    trial = Trial.objects.filter(result__eval_run=eval_run).first()
    results = CaseResult.objects.bulk_create(
        CaseResult(eval_run=eval_run, input=f"More {n}", scores={"answer": 0}) for n in range(30)
    )
    Trial.objects.bulk_create(
        Trial(result=result, repeat=1, run_id=trial.run_id, text="More") for result in results
    )
    copy = EvalRun.objects.get(id=eval_run.id)
    copy.id = None
    copy.save()
