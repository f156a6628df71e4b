import ast
import re
from pathlib import Path

import pytest
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from agentconsole.home import Home
from agentconsole.operating import rotation
from agentconsole.operating.admission import require_fit
from agentconsole.operating.database import connect
from agentconsole.operating.key_files import read_key, write_key
from agentconsole.up.errors import CannotStart
from core.vault.keys import pgcrypto_key
from core.vault.models import Secret
from core.vault.sealing import SecretRef, seal, unseal
from knowledge.state import keeper
from knowledge.state.models import Namespace

ROOT = Path(__file__).parents[2]
OTHER_KEY = bytes(range(32))
VALUES = {"first": "sk-1", "second": "100% 'Grüße'"}

# What a rotation does to each is in docs/reference/installation.md. Whatever must still open after
# one has to be stored with `seal`, and not under a key of its own.
DERIVED = {
    *("secrets", "pgcrypto", "state logins"),  # it deals with these
    *("django", "cookie name", "scope tokens", "deployment name", "key id"),  # these just change
}
KEYED_OTHERWISE = {
    "agentconsole/settings/keys.py",
    "agentconsole/settings/log.py",
    "agents/chat/rest.py",
    "core/vault/models.py",
    "core/vault/sealing.py",
}
KEYED = re.compile(
    r"\bSECRET_KEY|PGCRYPTO_KEY|salted_hmac|django\.core\.signing|django\.core import .*signing"
    r"|auth\.tokens|signed_cookie|from pgcrypto|primitives\.ciphers|cryptography\.fernet"
)


@pytest.fixture
def use_key(settings):
    def use(key):
        settings.MASTER_KEY, settings.PGCRYPTO_KEY = key, pgcrypto_key(key)

    return use


@pytest.fixture
def home(tmp_path, settings):
    write_key(Home(tmp_path).master_key_file, settings.MASTER_KEY)
    return Home(tmp_path)


@pytest.fixture
def database(transactional_db, monkeypatch):
    monkeypatch.setattr(rotation, "require_no_other_session", lambda database: None)  # the test's
    with connect() as database:
        yield database


@pytest.fixture
def opened(database):
    refs = [SecretRef(seal(value, purpose).id, purpose) for purpose, value in VALUES.items()]
    return lambda: {ref.purpose: unseal(ref) for ref in refs}


def interrupt(*anything):
    raise KeyboardInterrupt


@pytest.mark.parametrize("step", ["reseal_all", "forget_passwords", "_put_in_place"])
def test_it_loses_nothing_wherever_it_is_interrupted(
    home, database, opened, use_key, monkeypatch, step
):
    old = read_key(home.master_key_file)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(rotation, step, interrupt)
        rotation.rotate(home, database, None)
    if step == "_put_in_place":
        with pytest.raises(ImproperlyConfigured, match="run it again"):
            require_fit(database)
    else:
        require_fit(database)
        assert opened() == VALUES
    with pytest.raises(CannotStart, match="unfinished"):
        rotation.rotate(home, database, OTHER_KEY)

    rotation.rotate(home, database, None)
    assert set(opened().values()) == {None}
    use_key(read_key(home.master_key_file))
    require_fit(database)
    assert opened() == VALUES
    [retired] = home.path.glob("master.key.*")
    assert read_key(retired) == old
    with pytest.raises(CannotStart, match="used here before"):
        rotation.rotate(home, database, old)


def test_a_key_from_the_environment_is_replaced_by_one_that_is_given(
    tmp_path, database, opened, use_key, monkeypatch
):
    monkeypatch.setenv("AGENTCONSOLE_MASTER_KEY_FILE", "elsewhere")
    Secret.objects.create(purpose="damaged", envelope="v1.AAAA")
    with pytest.raises(CannotStart, match="--new-key-file"):
        rotation.rotate(Home(tmp_path), database, None)
    assert "did not open either: 1" in rotation.rotate(Home(tmp_path), database, OTHER_KEY)[1]
    assert "already" in rotation.rotate(Home(tmp_path), database, OTHER_KEY)[0]
    with pytest.raises(CannotStart, match="replaced already"):
        rotation.rotate(Home(tmp_path), database, OTHER_KEY[::-1])
    use_key(OTHER_KEY)
    assert opened() == VALUES and list(tmp_path.iterdir()) == []


def test_the_wrong_key_rotates_nothing(home, database, opened, use_key):
    use_key(OTHER_KEY)
    with pytest.raises(CannotStart, match="opens none"):
        rotation.rotate(home, database, None)
    use_key(read_key(home.master_key_file))
    assert opened() == VALUES


def test_the_old_passwords_of_state_logins_end(home, database):
    keeper.require_on()
    keeper.provide(namespace := Namespace(name="desk"))
    query = "SELECT rolpassword IS NULL FROM pg_authid WHERE rolname = %s"
    assert database.execute(query, [keeper.login_of(namespace)]).fetchone() == (False,)
    rotation.rotate(home, database, None)
    assert database.execute(query, [keeper.login_of(namespace)]).fetchone() == (True,)


def test_it_waits_for_every_other_process(db):
    connection.ensure_connection()
    with connect() as database, pytest.raises(CannotStart, match="on every machine"):
        rotation.require_no_other_session(database)


def test_nothing_depends_on_the_master_key_unknown_to_it():
    encrypted = [
        field
        for model in apps.get_models()
        for field in model._meta.get_fields()
        if any(kind.__module__.startswith("pgcrypto") for kind in type(field).__mro__)
    ]
    assert encrypted == [Secret._meta.get_field("envelope")]

    packages = ("agentconsole", "evals", "agents", "knowledge", "providers", "core")
    sources = {
        str(file.relative_to(ROOT)): file.read_text()
        for package in packages
        for file in (ROOT / package).rglob("*.py")
        if "migrations" not in file.parts
    }
    purposes = {
        ast.literal_eval(node.args[1])
        for text in sources.values()
        if "derive_key(" in text
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("derive_key")
    }
    assert purposes == DERIVED
    assert {name for name, text in sources.items() if KEYED.search(text)} == KEYED_OTHERWISE
