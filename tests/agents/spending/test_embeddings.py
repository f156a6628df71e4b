"""Embeddings that jobs make later are under somebody's budget too."""

from datetime import timedelta

import pytest
from django.db.models import F

from agents.runs.memories.keeping import keep
from agents.runs.models import Memory, Message
from agents.spending.models import Budget, Charge
from core.jobs.models import Job
from knowledge.catalog.models import TextVector
from knowledge.catalog.retrieval.tasks import resume_embedding
from knowledge.search.tasks import tend_index
from providers.models import LanguageModel
from tests.agents.spending.test_budgets import limit
from tests.support.queries import add_rows
from tests.support.records import open_kitchen


@pytest.fixture(autouse=True)
def priced(embedding_model):
    LanguageModel.objects.update(input_usd_per_million=1)


def payers():
    charges = Charge.objects.filter(kind="embedding").order_by("created_at")
    return list(charges.values_list("user__username", flat=True))


@pytest.mark.parametrize("subject", ["user", "token"])
def test_a_refused_upload_waits_for_its_budget_and_holds_up_no_other(
    library, admin, author, world, door, member, run_jobs, subject
):
    assert author.token
    limit(admin, "0", **{subject: "author" if subject == "user" else author.user.tokens.get().id})
    document = library.add("hours.txt", "We open at nine.", "/", by=author)
    assert "has no room" in document["warnings"][0]["message"]
    tend_index()
    assert run_jobs() == 0 and payers() == []

    door.run(member, world.agent(visibility="public"), "I sail.")
    said = Message.objects.first()
    fact = {"text": "Sails", "said_at": said.created_at, "message": said}
    keep(Memory(owner=member.user, agent=said.run.agent, **fact))
    run_jobs()
    assert payers() == ["member"]

    Budget.objects.update(limit_usd=1)
    run_jobs(delayed=True)
    assert library.settled(document)["warnings"] == [] and payers() == ["member", "author"]
    assert not Job.objects.unfinished()


def test_whoever_changes_the_model_pays_for_all_of_it(library, admin, author, world):
    library.add("hours.txt", "We open at nine.", "/", by=author)
    wider = world.model("embed-768", row={"kind": "embedding"}, input_usd_per_million="1")
    admin.api("PUT", "/embedding-model", {"model": wider})
    library.run_jobs()
    assert payers() == ["author", "admin", "admin"]


def test_a_sources_rows_wait_for_its_owners_budget(admin, run_jobs):
    source = open_kitchen(admin)
    limit(admin, "0", user="admin")
    add_rows(source, "notes", [("till", "the till is slow", "soho", None)])
    run_jobs()
    body, *_ = admin.api("GET", "/sources/ops/embeddings")["results"]
    assert (body["embedded"], body["error"]["code"]) == (0, "insufficient_quota")

    Budget.objects.update(limit_usd=1)
    resume_embedding()
    assert run_jobs() == 0
    Job.objects.update(finished_at=F("finished_at") - timedelta(hours=1))
    resume_embedding()
    run_jobs()
    assert TextVector.objects.exists() and set(payers()) == {"admin"}
