"""A database of each release, with rows that the release itself wrote, is brought up to date."""

import json
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import F
from django.utils import timezone

from agents.models import Agent, Revision
from agents.runs.models import Approval, Run
from agents.spec import AgentSpec
from core.accounts.models import User
from core.vault.sealing import SecretRef, unseal, unseal_all
from providers.models import Provider
from tests.access.stocking import work_off_jobs
from tests.support.cast import Person
from tests.support.records import ask, claim, ids, put, search
from tests.upgrades.answers import as_far_as, assert_same_answers
from tests.upgrades.record import RELEASES, use_recorded_master_key
from tests.upgrades.stocking import SEALED


class Returning(Person):
    def __init__(self, username, release):
        self.user = User.objects.get(username=username)
        if "tokens" in release:
            self.token = release["tokens"][username]


def execute(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)


def use_database(name):
    connection.close()
    connection.close_pool()
    connection.settings_dict["NAME"] = name


@pytest.fixture(params=sorted(RELEASES.glob("*.json")), ids=lambda path: path.stem)
def release(request, transactional_db, settings):
    """The application is on a new database, which is as that release left it."""
    release, usual = json.loads(request.param.read_text()), connection.settings_dict["NAME"]
    use_recorded_master_key(settings)
    execute("CREATE DATABASE upgraded")
    use_database("upgraded")
    try:
        MigrationExecutor(connection).migrate([tuple(leaf) for leaf in release["migrations"]])
        restore(release)
        yield release
    finally:
        use_database(usual)
        execute("DROP DATABASE upgraded WITH (FORCE)")


def restore(release):
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")  # no trigger fires
        for table, rows in release["tables"].items():
            cursor.execute(f"DELETE FROM {table}")
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                copy.write("".join(f"{row}\n" for row in rows))
        for sequence in release["sequences"].items():
            cursor.execute("SELECT setval(%s, %s)", sequence)
        cursor.execute("\n".join(release.get("catalog_tables", [])))


def counts(tables):
    with connection.cursor() as cursor:
        return {t: cursor.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in tables}


@pytest.mark.full
def test_nothing_is_lost_and_work_goes_on(release, door, scripted, mcp_server, run_jobs):
    before = counts(release["tables"])
    call_command("migrate", verbosity=0)
    after = counts(release["tables"])
    # A record's vectors are copied, and the next embedding job deletes the originals.
    assert after.pop("catalog_textvector", 0) >= before.pop("catalog_textvector", 0)
    assert after == before

    Agent.objects.update(summary=F("summary"))  # has each definition written out again
    assert Revision.objects.count() == before["agents_revision"]
    for revision in Revision.objects.all():
        assert AgentSpec.model_validate(revision.spec).context_policy.summarize_after_messages == 40
    admin, member = Returning("admin", release), Returning("member", release)
    read = admin.send("GET", "/agents/everything/document")
    assert as_far_as(read.json(), release["document"]) == release["document"]
    assert read.headers["ETag"] == release["etag"]
    secret = Provider.objects.get(name="far").key
    assert unseal(SecretRef(secret.id, secret.purpose)) == SEALED
    opened = {ref.purpose: value for ref, value in unseal_all().items()}
    assert opened.items() >= release.get("secrets", {}).items()
    assert_same_answers(release, lambda who, *request: Returning(who, release).api(*request))

    # The servers have moved since the recording, and time has passed.
    Provider.objects.update(base_url=scripted.base_url())
    admin.api("PATCH", "/servers/sums", {"url": mcp_server.url})
    Approval.objects.update(expires_at=timezone.now() + timedelta(hours=1))
    (waiting,) = member.api("GET", "/approvals?status=pending")["results"]
    member.api("POST", f"/approvals/{waiting['id']}/approve")
    run_jobs()
    assert member.listed("/runs", "status") == ["succeeded"] * 3
    assert len(mcp_server.calls) == 2

    earliest = Run.objects.filter(user=member.user).earliest("started_at")
    first = member.api("GET", f"/runs/{earliest.id}")
    assert first["called_tools"] == ["add"]
    run = door.run(member, "desk", "When does a ballast valve open?", first["conversation"])
    assert run["status"] == "succeeded"
    sent = json.dumps(scripted.requests()[-1]["body"])
    assert "Second." in sent and "four bar" in sent and "@script" in sent
    if "catalog_tables" in release:
        a_workflow_goes_on(admin)
        records_are_searched_and_written(admin, member)


def a_workflow_goes_on(admin):
    (waiting,) = admin.api("GET", "/approvals?status=pending")["results"]
    admin.api("POST", f"/approvals/{waiting['id']}/approve")
    work_off_jobs()
    assert admin.listed("/workflow-runs", "status") == ["succeeded"] * 2


def records_are_searched_and_written(admin, member):
    found = ask(admin, search("The roof leaks", "memory", "claims"))
    assert list(dict.fromkeys(ids(found))) == ["roof", "fridge"]  # two scopes may share an id
    assert found["retrieval"]["pendingRows"] == 0
    after = {"mode": "replace", "key": "after-the-upgrade"}
    written = put(member, claim("fridge"), claim("door"), **after)["writeReceipt"]
    assert written["records"] == [{"id": "fridge", "version": 2}, {"id": "door", "version": 1}]
