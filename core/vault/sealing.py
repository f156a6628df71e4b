"""Seals and opens secrets, with AES-256-GCM under a key that never reaches the database.

An envelope is `v1.` and then base64 of the nonce and the ciphertext. Its associated data is its
purpose, which names the row and the origin that it is for, so that it opens for no other.
"""

import base64
import os
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.db import OperationalError, connection, transaction
from psycopg.errors import ExternalRoutineInvocationException

from core.errors import Invalid
from core.monitoring.redaction import keep_out_of_logs
from core.statements import fetch
from core.vault.keys import derive_key, require_master_key
from core.vault.models import Secret

FORMAT = "v1."
NONCE_BYTES = 12
MAX_CREDENTIAL_LENGTH = 8192

_ENVELOPES = (
    "SELECT id, pgp_sym_decrypt(envelope, %s) FROM vault_secret WHERE id = ANY(%s::bigint[])"
)


@dataclass(frozen=True, slots=True)
class SecretRef:
    id: int | None
    purpose: str


def clean_credential(text: str, field: str) -> str:
    """A key or token as it was pasted, checked to be fit for an HTTP header."""
    text = text.strip()
    if not text:
        raise Invalid("This cannot be empty.", field=field)
    if len(text) > MAX_CREDENTIAL_LENGTH:
        raise Invalid(f"This is longer than {MAX_CREDENTIAL_LENGTH} characters.", field=field)
    if not (text.isascii() and text.isprintable()):
        raise Invalid(
            "This holds a line break or a character outside ASCII."
            " Copy it again, with nothing around it.",
            field=field,
        )
    return text


def seal(value: str, purpose: str) -> Secret:
    keep_out_of_logs(value)
    envelope = envelope_of(value, purpose, require_master_key())
    return Secret.objects.create(purpose=purpose, envelope=envelope)


def envelope_of(value: str, purpose: str, master_key: bytes) -> str:
    nonce = os.urandom(NONCE_BYTES)
    sealed = nonce + _cipher(master_key).encrypt(nonce, value.encode(), purpose.encode())
    return FORMAT + base64.b64encode(sealed).decode()


def unseal(ref: SecretRef) -> str | None:
    return unseal_many([ref])[ref]


def unseal_many(refs: Iterable[SecretRef]) -> dict[SecretRef, str | None]:
    """Each value, or None alike for one that is absent, tampered with or under another key."""
    refs = list(refs)
    envelopes = _read_envelopes([ref.id for ref in refs if ref.id is not None])
    return {ref: _open(envelopes.get(ref.id), ref.purpose) for ref in refs}


def unseal_all() -> dict[SecretRef, str | None]:
    """Every stored secret, for the purpose that it was sealed for."""
    return unseal_many(SecretRef(*row) for row in Secret.objects.values_list("id", "purpose"))


def _read_envelopes(ids: list[int]) -> dict[int | None, str]:
    if not ids:
        return {}
    try:
        with transaction.atomic() if connection.in_atomic_block else nullcontext():
            return dict(fetch(_ENVELOPES, [settings.PGCRYPTO_KEY, ids]))
    except OperationalError as error:
        if not isinstance(error.__cause__, ExternalRoutineInvocationException):
            raise
        # pgcrypto refused one of them, which must not hide the others.
        singles = [_read_envelopes([id]) for id in ids] if len(ids) > 1 else []
        return {id: envelope for single in singles for id, envelope in single.items()}


def _open(envelope: str | None, purpose: str) -> str | None:
    if envelope is None:
        return None
    try:
        sealed = base64.b64decode(envelope.removeprefix(FORMAT), validate=True)
        nonce, ciphertext = sealed[:NONCE_BYTES], sealed[NONCE_BYTES:]
        value = _cipher(require_master_key()).decrypt(nonce, ciphertext, purpose.encode()).decode()
    except (InvalidTag, ValueError):
        return None
    keep_out_of_logs(value)
    return value


@lru_cache(maxsize=2)
def _cipher(master_key: bytes) -> AESGCM:
    return AESGCM(derive_key(master_key, "secrets"))
