import re
from collections import namedtuple
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from agentconsole.doctor import disk, processes, stores
from agentconsole.operating.database import connect
from core.jobs.models import Job
from core.vault.keys import key_id
from core.vault.models import RetiredKey
from tests.support.commands import command


@pytest.fixture
def doctor(transactional_db, monkeypatch):
    """Each subject's verdict and words. The whole product's tests ask real workers."""
    monkeypatch.setattr(processes, "queues_served", lambda: {"default"})

    def examine():
        said = command("doctor", exits=1)
        found = re.findall(r"^(ok|warn|FAIL|skip) +(.{11}) (.*(?:\n .*)*)", said, re.MULTILINE)
        assert all("To mend: " in words for verdict, _, words in found if verdict in "warn FAIL")
        return {subject.strip(): f"{verdict} {words}" for verdict, subject, words in found}

    return examine


def test_it_names_what_is_not_running_and_what_waits(doctor):
    long_ago = timezone.now() - timedelta(hours=1)
    Job.objects.create(kind="any", queue="default", max_attempts=1, not_before=long_ago)
    with connect() as beat:
        beat.execute("SET application_name = 'agentconsole beat'")
        found = doctor()
    for well in ("PostgreSQL", "Redis", "Migrations", "Secrets", "Files", "State", "Beat"):
        assert found[well].startswith("ok")
    assert found["Web"].startswith("FAIL") and "agentconsole serve" in found["Web"]
    assert found["Workers"].startswith("FAIL") and "--queues=indexing" in found["Workers"]
    assert found["Jobs"].startswith("warn")


def test_it_names_the_secrets_that_do_not_open_and_a_key_that_is_unfit(doctor, admin, settings):
    far = {"name": "far", "kind": "openai-compatible", "base_url": "http://127.0.0.1:9/v1"}
    admin.api("POST", "/providers", far)
    admin.api("PUT", "/providers/far/key", {"api_key": "sk-1"})
    settings.MASTER_KEY = bytes(32)
    assert doctor()["Secrets"].startswith("FAIL 1 of 1 do not open: provider “far”")
    RetiredKey.objects.create(id=key_id(bytes(32)), successor="0123")
    assert "replaced by the one with the id 0123" in doctor()["Master key"]
    settings.MASTER_KEY = None
    found = doctor()
    assert found["Master key"].startswith("FAIL There is none") and "Secrets" not in found


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda applied: applied | {"vault.0999_later"}, "newer than this code"),
        (lambda applied: applied - {"vault.0001_initial"}, "Not yet applied: 1"),
    ],
)
def test_it_compares_the_migrations(doctor, monkeypatch, change, said):
    real = stores.applied_migrations
    monkeypatch.setattr(stores, "applied_migrations", lambda database: change(real(database)))
    assert said in doctor()["Migrations"]


def test_it_goes_on_past_servers_that_are_down(doctor, settings, monkeypatch, tmp_path):
    settings.REDIS_URL = f"unix://{tmp_path}/absent.sock"
    (tmp_path / "file").touch()
    settings.MEDIA_ROOT = tmp_path / "file"
    with monkeypatch.context() as patch:
        patch.setitem(connection.settings_dict, "HOST", str(tmp_path))
        found = doctor()
    assert "Check REDIS_URL" in found["Redis"] and "Check DATABASE_URL" in found["PostgreSQL"]
    assert found["Files"].startswith("FAIL") and found["Workers"].startswith("skip")


@pytest.mark.parametrize(("free", "verdict"), [(9e8, "FAIL"), (4e9, "warn"), (6e9, "ok")])
def test_it_measures_the_disk(session_home, monkeypatch, free, verdict):
    monkeypatch.setattr(disk.shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(free))
    assert {finding.verdict for finding in disk.check_space(session_home)} == {verdict}
