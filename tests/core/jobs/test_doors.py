from core.errors import Invalid
from core.jobs import enqueue
from core.jobs.models import Job
from tests.support.console import submit, words
from tests.support.job_kinds import do_nothing, leave_mark


def test_admins_see_every_job_and_others_their_own(admin, author, teammate, run_jobs):
    own = enqueue(leave_mark, author.caller, subject="own", name="x")
    run_jobs()
    enqueue(do_nothing, None, subject="upkeep")
    assert admin.listed("/jobs", "owner") == [None, "author"]
    for query in ("status=succeeded", "kind=test_mark", "queue=indexing"):
        assert admin.listed(f"/jobs?{query}", "subject") == ["own"]
    assert "status" in admin.refused(400, "GET", "/jobs?status=lost")
    assert author.listed("/jobs", "subject") == ["own"]
    assert teammate.listed("/jobs", "subject") == []
    for method, ending in [("GET", ""), ("POST", "/retry"), ("POST", "/cancel")]:
        teammate.refused(404, method, f"/jobs/{own.id}{ending}")
    assert teammate.browser.post(f"/admin/jobs/job/{own.id}/cancel/").status_code == 404


def test_a_running_job_shows_progress_and_can_be_cancelled_and_retried(author, kind, run_jobs):
    seen = []

    @kind(on_give_up=lambda error: seen.append(error.code), on_retry=lambda: seen.append("retry"))
    def work(job):
        job.report(3, 10, "Reading")
        seen.append(author.api("GET", path)["progress"])
        author.refused(409, "POST", f"{path}/retry")
        author.api("POST", f"{path}/cancel")
        job.report(4, 10)
        seen.append("went on")

    path = f"/jobs/{enqueue(work, author.caller).id}"
    run_jobs()
    assert author.api("GET", path)["error"]["message"] == "Cancelled by author."
    author.refused(409, "POST", f"{path}/cancel")
    again = author.api("POST", f"{path}/retry")
    assert (again["status"], again["attempts"], again["error"]) == ("queued", 0, None)
    assert seen == [{"done": 3, "total": 10, "message": "Reading"}, "cancelled", "retry"]


def test_a_job_is_not_retried_beside_a_newer_one_for_its_key(admin):
    path = f"/jobs/{enqueue(do_nothing, None, key='k').id}"
    admin.api("POST", f"{path}/cancel")
    enqueue(do_nothing, None, key="k")
    assert "newer job" in admin.refused(409, "POST", f"{path}/retry")


def test_the_console_shows_an_error_as_text_and_retries_and_cancels(author, kind, run_jobs):
    @kind()
    def work(job):
        raise Invalid("<b>It is a scan.</b>")

    page = f"/admin/jobs/job/{enqueue(work, author.caller, subject='<i>.pdf').id}"
    run_jobs()
    for path in ("/admin/jobs/job/", f"{page}/change/"):
        shown = words(author.browser.get(path))
        assert "<b>It is a scan.</b>" in shown and "<i>.pdf" in shown
    assert author.browser.get(f"{page}/retry/").status_code == 405
    assert "Waiting for a worker" in words(submit(author, f"{page}/retry/"))
    came_from = "http://testserver/admin/jobs/job/?status__exact=queued"
    assert author.browser.post(f"{page}/cancel/", headers={"Referer": came_from}).url == came_from
    assert Job.objects.get().status == "cancelled"
    assert "already finished" in words(submit(author, f"{page}/cancel/"))
