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
from core.vault.sealing import SecretRef, unseal
from providers.models import Provider
from tests.support.cast import Person
from tests.upgrades.record import RELEASES, SEALED, use_recorded_master_key


class Returning(Person):
    def __init__(self, username):
        self.user = User.objects.get(username=username)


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


def counts(tables):
    with connection.cursor() as cursor:
        return {t: cursor.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in tables}


def holds(now, then):
    """Whether every key of `then` has the same value in `now`, at any depth."""
    if not isinstance(then, dict):
        return now == then
    return all(key in now and holds(now[key], value) for key, value in then.items())


@pytest.mark.full
def test_nothing_is_lost_and_work_goes_on(release, door, scripted, mcp_server, run_jobs):
    before = counts(release["tables"])
    call_command("migrate", verbosity=0)
    assert counts(release["tables"]) == before

    Agent.objects.update(summary=F("summary"))  # has each definition written out again
    assert Revision.objects.count() == before["agents_revision"]
    for revision in Revision.objects.all():
        assert AgentSpec.model_validate(revision.spec).context_policy.summarize_after_messages == 40
    admin, member = Returning("admin"), Returning("member")
    read = admin.send("GET", "/agents/everything/document")
    assert holds(read.json(), release["document"]) and read.headers["ETag"] == release["etag"]
    secret = Provider.objects.get(name="far").key
    assert unseal(SecretRef(secret.id, secret.purpose)) == SEALED

    # The servers have moved since the recording, and time has passed.
    Provider.objects.update(base_url=scripted.base_url())
    admin.api("PATCH", "/servers/sums", {"url": mcp_server.url})
    Approval.objects.update(expires_at=timezone.now() + timedelta(hours=1))
    (waiting,) = member.api("GET", "/approvals?status=pending")["results"]
    member.api("POST", f"/approvals/{waiting['id']}/approve")
    run_jobs()
    assert member.listed("/runs", "status") == ["succeeded"] * 3
    assert len(mcp_server.calls) == 2

    first = member.api("GET", f"/runs/{Run.objects.earliest('started_at').id}")
    assert first["called_tools"] == ["add"]
    run = door.run(member, "desk", "When does a ballast valve open?", first["conversation"])
    assert run["status"] == "succeeded"
    sent = json.dumps(scripted.requests()[-1]["body"])
    assert "Second." in sent and "four bar" in sent and "@script" in sent
