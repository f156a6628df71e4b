import json
import stat
from zipfile import ZipFile

import psycopg
import pytest
from asgiref.sync import async_to_sync
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection, transaction

from agentconsole.backups import making
from agentconsole.backups.archive import opened
from agentconsole.backups.restoring import require_room_for, restore
from agentconsole.operating.database import connect
from agentconsole.up.errors import CannotStart
from core.accounts.models import User
from core.artifacts import store
from core.vault.keys import generate_master_key, key_id
from knowledge import originals
from knowledge.state import installing, keeper, statements
from knowledge.state.models import Namespace
from tests.support.commands import command

# Loading a row runs its checks. This one records who did.
TABLES = """CREATE TABLE loads (by_whom text);
    CREATE FUNCTION noted() RETURNS boolean LANGUAGE sql
        AS 'INSERT INTO loads VALUES (current_user) RETURNING true';
    CREATE TABLE notes (id serial, note text CHECK (noted()));
    INSERT INTO notes (note) VALUES ('Grüße'), (E'\\\\.');
    COMMENT ON TABLE notes IS 'To do'"""
EXPIRING = """CREATE FUNCTION is_home() RETURNS boolean LANGUAGE sql
        RETURN current_database() = 'agentconsole_state';
    CREATE TABLE stuck (n int CHECK (is_home())); INSERT INTO stuck VALUES (1)"""
# pgtrigger knows a trigger's version by its comment.
TRIGGERS = """SELECT tgrelid::regclass::text, tgname, obj_description(oid, 'pg_trigger')
    FROM pg_trigger WHERE NOT tgisinternal"""
MANIFEST = {
    "format": 1,
    "created_at": "2026-01-01T00:00:00Z",
    "postgres": 18,
    "master_key_id": None,
    "migrations": ["vault.0001_initial"],
    "namespaces": [],
    "files": 1,
    "left_out": [],
}


@pytest.fixture
def new_storage(settings):
    """One with no paths on this machine."""

    def replace():
        memory = {"BACKEND": "django.core.files.storage.InMemoryStorage"}
        settings.STORAGES = {**settings.STORAGES, "default": memory}

    replace()
    return replace


def namespace_with(owner, name, sql):
    namespace = Namespace.objects.create(name=name, owner=owner)
    async_to_sync(statements.execute)(namespace, sql)
    return namespace


def as_superuser(sql, dbname):
    parameters = installing.product_parameters() | {"user": "agentconsole", "dbname": dbname}
    with psycopg.connect(**parameters, autocommit=True) as superuser:
        superuser.execute(sql)


def test_it_restores_under_another_name_for_a_role_that_is_no_superuser(
    transactional_db, new_storage, tmp_path, monkeypatch
):
    owner = User.objects.create(username="owner")
    desk = namespace_with(owner, "desk", TABLES)
    namespace_with(owner, "stuck", EXPIRING)
    Namespace.objects.create(name="unused", owner=owner)
    default_storage.save("originals/ab/abc", ContentFile(b"\0\xff"))
    said = command("backup", str(tmp_path))
    [file] = tmp_path.iterdir()
    assert "master key is not in it" in said and stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "exists already" in command("backup", str(file), exits=1)
    assert "There is no folder" in command("backup", f"{tmp_path}/unmounted/", exits=1)
    assert list(tmp_path.iterdir()) == [file]

    new_storage()
    as_superuser("CREATE ROLE tenant LOGIN CREATEROLE CREATEDB", "postgres")
    as_superuser("CREATE DATABASE moved OWNER tenant", "postgres")
    as_superuser("CREATE EXTENSION vector", "moved")
    with opened(file) as (archive, manifest), monkeypatch.context() as patch:
        with connect() as used, pytest.raises(CannotStart, match="replaces nothing"):
            triggers = set(used.execute(TRIGGERS))
            require_room_for(manifest, used)
        patch.setitem(connection.settings_dict, "NAME", "moved")
        patch.setitem(connection.settings_dict, "USER", "tenant")
        with connect() as database:
            with pytest.raises(CannotStart, match="A superuser must"):
                require_room_for(manifest, database)
            as_superuser(installing.install().remedy, "moved_state")
            require_room_for(manifest, database)
            with keeper._pool.__wrapped__() as pool:
                patch.setattr(keeper, "_pool", lambda: pool)
                [missing] = restore(archive, manifest, database, tmp_path)
            assert "stuck is empty" in missing and "violates check constraint" in missing
            assert database.execute("SELECT count(*) FROM state_namespace").fetchone() == (3,)
            assert set(database.execute(TRIGGERS)) == triggers

        login, schema = keeper.login_of(desk), keeper.schema_of(desk)
        as_login = {"user": login, "options": f"-c search_path={schema}"}
        with psycopg.connect(**installing.keeper_parameters() | as_login) as state:
            loaders = {who for (who,) in state.execute("TABLE loads")}
            assert login in loaders and "tenant" not in loaders
            state.execute("INSERT INTO notes (note) VALUES (obj_description('notes'::regclass))")
            assert list(state.execute("TABLE notes")) == [(1, "Grüße"), (2, "\\."), (3, "To do")]
            state.execute("ALTER TABLE notes ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
        assert default_storage.open("originals/ab/abc").read() == b"\0\xff"

        again = making.back_up(tmp_path / "again.zip")
        assert [each.name for each in again.namespaces] == ["stuck"]
        assert "desk is left out" in again.left_out[0]


def test_no_file_is_deleted_while_it_is_being_made(
    transactional_db, new_storage, tmp_path, monkeypatch
):
    with transaction.atomic():
        names = [store.keep(b"a").file, str(originals.keep(ContentFile(b"b"), "bb").file)]

    def sweep(*dumping):
        store.collect_unused()
        originals.drop_if_unused("bb")
        if dumping:
            dumping[2].touch()

    monkeypatch.setattr(making.Programs, "dump", sweep)
    assert making.back_up(tmp_path / "backup.zip").files == 2
    sweep()
    assert not any(map(default_storage.exists, names))


@pytest.mark.parametrize("at_a_terminal", [True, False])
def test_it_tells_a_terminal_how_far_it_is(
    transactional_db, new_storage, tmp_path, monkeypatch, capsys, at_a_terminal
):
    default_storage.save("one", ContentFile(b"a"))
    monkeypatch.setattr(making.Programs, "dump", lambda *dumping: dumping[2].touch())
    monkeypatch.setattr("sys.stderr.isatty", lambda: at_a_terminal)
    making.back_up(tmp_path / "backup.zip")
    told = capsys.readouterr().err
    assert [part in told for part in ("Saving the database", "0/1")] == [at_a_terminal] * 2


def test_one_that_fails_leaves_no_file(db, tmp_path, monkeypatch):
    absent = installing.product_parameters() | {"dbname": "absent"}
    monkeypatch.setattr(making, "product_parameters", lambda: absent)
    assert '"absent" does not exist' in command("backup", str(tmp_path), exits=1)
    assert list(tmp_path.iterdir()) == []


def written(folder, name="files/a", **changes):
    with ZipFile(file := folder / "backup.zip", "w") as archive:
        archive.writestr("manifest.json", json.dumps(MANIFEST | changes))
        archive.writestr("database.dump", "the dump")
        archive.writestr(name, "a file")
    return file


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"format": 2, "files": "of another shape"}, "later release"),
        ({"migrations": ["vault.0999_later"]}, "later release"),
        ({"files": 2}, "should hold 2 files"),
        ({"namespaces": [{"name": "desk", "key": "0"}]}, "state/desk.dump"),
        ({"name": "files/../master.key"}, "leads out"),
        ({"master_key_id": "0123"}, "needs the master key with the id 0123"),
    ],
)
def test_an_unfit_one_is_refused(tmp_path, changes, said):
    assert said in command("restore", str(written(tmp_path, **changes)), exits=1)


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-30], lambda data: data.replace(b"the dump", b"the pump")]
)
def test_a_damaged_one_is_refused(tmp_path, damage):
    file = written(tmp_path)
    file.write_bytes(damage(file.read_bytes()))
    assert "is damaged" in command("restore", str(file), exits=1)


def test_it_asks_for_the_master_key_and_replaces_none(tmp_path, settings):
    (key_file := tmp_path / "key").write_text(key := generate_master_key())
    file = str(written(tmp_path, master_key_id=key_id(bytes.fromhex(key))))
    assert "Another master key" in command(
        "restore", file, f"--master-key-file={key_file}", exits=1
    )
    settings.MASTER_KEY = None
    assert "--master-key-file" in command("restore", file, exits=1)
    assert "64 hexadecimal" in command("restore", file, f"--master-key-file={file}", exits=1)
