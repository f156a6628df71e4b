"""An Idempotency-Key lets a client ask again without starting the work twice."""

from django.db import connection

from core.errors import Conflict, Invalid

MAX_KEY_LENGTH = 255


class KeyReused(Conflict):
    code = "idempotency_key_reused"

    def __init__(self) -> None:
        super().__init__("This Idempotency-Key has started a run with another body. Use a new key.")


def take_turn(scope: str, key: str) -> None:
    """Requests with one key take turns from here, so a retry sees what the first committed."""
    if len(key) > MAX_KEY_LENGTH or not (key.isascii() and key.isprintable()):
        message = f"Use at most {MAX_KEY_LENGTH} printable ASCII characters."
        raise Invalid(message, field="Idempotency-Key")
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"{scope} {key}"])
