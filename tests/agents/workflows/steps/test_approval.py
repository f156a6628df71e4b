from django.db.models.functions import Now

from agents.runs.models import Approval
from agents.runs.tasks import expire_approvals
from agents.workflows.engine.pruning import prune_runs
from core.accounts.models import AuditEntry
from core.jobs import enqueue
from core.jobs.models import Job
from tests.support.console import submit, words

ASK = {"id": "ok", "approval": "Order {{run.part}}?"}


def test_approvers_decide_in_the_inbox_and_it_is_audited(studio, member, outsider):
    step = ASK | {"approvers": "meridian", "input": {"eur": 12}}
    run = studio.run(step, part="<b>A-114</b>")
    assert run["status"] == "waiting" and not Job.objects.unfinished().exists()
    (asked,) = member.api("GET", f"/approvals?origin={run['id']}")["results"]
    assert (asked["user"], asked["run"], asked["origin"]["kind"]) == ("admin", None, "workflow_run")
    assert studio.of(outsider).pending() == []
    inbox = words(member.browser.get("/chat/approvals"))
    assert "Order <b>A-114</b>?" in inbox and "eur 12" in inbox and "See the run" not in inbox
    assert "See the run" in words(studio.person.browser.get("/chat/approvals"))

    submit(member, f"/chat/approvals/{asked['id']}/approve", reason="Fine.")
    member.refused(409, "POST", f"/approvals/{asked['id']}/deny")
    decision = {"approved": True, "status": "approved", "decided_by": "member", "reason": "Fine."}
    assert studio.settled(run)["result"] == decision
    assert run["id"] in AuditEntry.objects.get(kind="approval", actor="member").subject


def test_it_expires_is_asked_again_and_is_withdrawn(studio):
    run = studio.run(ASK | {"expires_seconds": 90}, part="A")
    asked = Approval.objects.get()
    assert round((asked.expires_at - asked.created_at).total_seconds(), -1) == 90
    Approval.objects.update(expires_at=Now())
    expire_approvals()
    assert studio.settled(run)["error"]["code"] == "approval_expired"
    studio.order("cancel", studio.order("retry", run))
    assert list(Approval.objects.values_list("status", flat=True)) == ["withdrawn", "expired"]


def test_a_question_is_forgotten_with_its_run(studio, admin):
    kept, gone = (studio.order("cancel", studio.run(ASK, part=part)) for part in "AB")
    admin.api("DELETE", f"/workflows/{gone['workflow']}")
    enqueue(prune_runs, None)
    studio.settled(kept)
    assert Approval.objects.get().question == "Order A?"


def test_a_denial_can_be_a_branch(studio, author):
    run = studio.run(ASK | {"fail_unless_approved": False}, part="A")
    studio.decide("deny")
    assert studio.settled(run)["result"]["approved"] is False
    assert "steps[0].approvers" in studio.of(author).refusal(ASK | {"approvers": "nobody"})
