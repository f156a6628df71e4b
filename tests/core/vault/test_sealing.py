import os
import subprocess
import sys

import pytest
from django.db import connection, transaction

from core.vault.keys import derive_key, generate_master_key, parse_master_key
from core.vault.models import Secret
from core.vault.sealing import SecretRef, seal, unseal, unseal_many

pytestmark = pytest.mark.django_db

VALUE = "sk-very-secret-value"


def sealed(purpose="a purpose"):
    return SecretRef(seal(VALUE, purpose).id, purpose)


def sql(statement, *parameters):
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return cursor.fetchone() if cursor.description else None


def test_a_sealed_value_opens():
    assert unseal(sealed()) == VALUE


def test_an_envelope_of_the_first_format_still_opens(settings):
    settings.MASTER_KEY = bytes(32)
    secret = Secret.objects.create(
        purpose="fixed",
        envelope="v1.AAECAwQFBgcICQoLeEeUQShz5hsgcrlrB4G9o5HgiCR1EBw0diJsH4Rm1bHtZkye",
    )
    assert unseal(SecretRef(secret.id, "fixed")) == VALUE


def test_the_column_holds_a_pgcrypto_message_that_holds_only_an_envelope(settings):
    ref = sealed()
    raw, inner = sql(
        "SELECT envelope, pgp_sym_decrypt(envelope, %s) FROM vault_secret WHERE id = %s",
        settings.PGCRYPTO_KEY,
        ref.id,
    )
    assert inner.startswith("v1.") and VALUE not in inner
    assert inner.encode() not in bytes(raw) and VALUE.encode() not in bytes(raw)
    # RFC 4880, 5.3: the packet's tag, length, version and cipher, and then 1 for a salted key.
    assert bytes(raw)[4] == 1


def test_absent_tampered_and_moved_secrets_fail_alike_and_hide_no_other():
    good, outer, inner, moved = sealed(), sealed(), sealed(), sealed("another row")
    sql(
        "UPDATE vault_secret SET envelope = set_byte(envelope, 40, 255 - get_byte(envelope, 40))"
        " WHERE id = %s",
        outer.id,
    )
    envelope = Secret.objects.get(id=inner.id).envelope
    flipped = envelope[:20] + ("A" if envelope[20] != "A" else "B") + envelope[21:]
    Secret.objects.filter(id=inner.id).update(envelope=flipped)
    bad = [outer, inner, SecretRef(moved.id, "a purpose"), SecretRef(None, ""), SecretRef(0, "")]
    with transaction.atomic():
        assert unseal_many([good, *bad]) == {good: VALUE} | dict.fromkeys(bad)


def test_under_another_master_key_nothing_opens_but_rows_can_be_deleted(settings):
    ref = sealed()
    settings.MASTER_KEY = parse_master_key(generate_master_key())
    settings.PGCRYPTO_KEY = derive_key(settings.MASTER_KEY, "pgcrypto").hex()
    assert unseal(ref) is None
    assert Secret.objects.all().delete()[0] == 1


@pytest.mark.parametrize("module", ["agentconsole.asgi", "agentconsole.celery"])
@pytest.mark.parametrize("key", [None, "too short"])
def test_no_server_starts_without_a_usable_master_key(tmp_path, module, key):
    environment = {
        "PATH": os.environ["PATH"],
        "AGENTCONSOLE_HOME": str(tmp_path),
        **({"AGENTCONSOLE_MASTER_KEY": key} if key else {}),
    }
    done = subprocess.run(
        [sys.executable, "-c", f"import {module}"], env=environment, capture_output=True, text=True
    )
    assert done.returncode != 0 and "master key" in done.stderr.splitlines()[-1]
