import json
import logging
import sys

import pytest
from django.conf import settings

from core.monitoring.formats import FORMATTERS, JsonFormatter
from core.monitoring.ids import working_for
from core.monitoring.redaction import redact
from core.vault.models import Secret
from core.vault.sealing import SecretRef, envelope_of, unseal

RANDOM = "Zk3-_" * 8 + "abc"


def failure(text):
    try:
        raise ValueError(text)
    except ValueError:
        return logging.LogRecord(
            "library", logging.ERROR, "", 0, "Said %s", (text,), sys.exc_info()
        )


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (f"token ac_{RANDOM} failed", "token ac_[hidden] failed"),
        (f"{{'Authorization': 'Bearer {RANDOM}'}}", "{'Authorization': 'Bearer [hidden]'}"),
        ("postgres://ann:p@ss@db/x", "postgres://[hidden]@db/x"),
        (f"Server Error: /sign-in/{RANDOM}", "Server Error: /sign-in/[hidden]"),
        (f"/sign-in/password/{RANDOM}", "/sign-in/password/[hidden]"),
        ("GET /callback?code=abc&state=d 500", "GET /callback?code=[hidden]&state=[hidden] 500"),
        (f"key {settings.MASTER_KEY.hex()}", "key [hidden]"),
        (f"pgp_sym_decrypt(x, '{settings.PGCRYPTO_KEY}')", "pgp_sym_decrypt(x, '[hidden]')"),
        ("Job 7 waits at /sign-in/forgotten/", "Job 7 waits at /sign-in/forgotten/"),
    ],
    ids=range(9),  # each process of the suite has keys of its own
)
def test_secrets_are_known_by_their_shape_or_from_the_settings(text, kept):
    assert redact(text) == kept


@pytest.mark.parametrize("form", FORMATTERS)
@pytest.mark.parametrize("stored", ["opened-{}", '{{"X-Key": "opened-{}"}}'])
def test_a_secret_that_was_opened_is_in_neither_message_nor_traceback(db, form, stored):
    unique = f"{form}-{len(stored)}"
    envelope = envelope_of(stored.format(unique), "test", settings.MASTER_KEY)
    row = Secret.objects.create(purpose="test", envelope=envelope)
    assert FORMATTERS[form]().format(failure(f"opened-{unique}")).count(unique) == 2
    unseal(SecretRef(row.id, "test"))
    line = FORMATTERS[form]().format(failure(f"opened-{unique}"))
    assert unique not in line and "ValueError: [hidden]" in line


def test_a_record_is_one_line_of_json_with_the_ids_of_the_moment():
    with working_for(request_id="r1"), working_for(job_id="7"):
        text = JsonFormatter().format(failure('two\n"lines"'))
    line = json.loads(text)
    assert "\n" not in text and line.pop("time").endswith("+00:00")
    assert line.pop("exception").startswith("Traceback")
    said = {"level": "error", "logger": "library", "message": 'Said two\n"lines"'}
    assert line == {**said, "request_id": "r1", "job_id": "7"}
    assert "request_id" not in JsonFormatter().format(failure("later"))
