"""Moves every secret to another master key."""

from django.db import connection

from core.vault.keys import key_id, pgcrypto_key, require_master_key
from core.vault.models import PGP_OPTIONS, RetiredKey
from core.vault.sealing import envelope_of, unseal_all


def reseal_all(new_key: bytes) -> dict[str, int]:
    """Call it in a transaction. Counts the secrets `resealed`, and those left `unreadable`."""
    with connection.cursor() as cursor:
        cursor.execute("LOCK vault_secret IN EXCLUSIVE MODE")
        values, outer = unseal_all(), pgcrypto_key(new_key)
        rows = [
            (envelope_of(value, ref.purpose, new_key), outer, PGP_OPTIONS, ref.id)
            for ref, value in values.items()
            if value is not None
        ]
        cursor.executemany(
            "UPDATE vault_secret SET envelope = pgp_sym_encrypt(%s, %s, %s) WHERE id = %s", rows
        )
    RetiredKey.objects.create(id=key_id(require_master_key()), successor=key_id(new_key))
    return {"resealed": len(rows), "unreadable": len(values) - len(rows)}
