"""The master key, and the keys that are derived from it."""

import re
import secrets

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured


def generate_master_key() -> str:
    return secrets.token_hex(32)


def parse_master_key(text: str) -> bytes:
    if not re.fullmatch("[0-9a-fA-F]{64}", text := text.strip()):
        raise ImproperlyConfigured(
            "The master key must be 64 hexadecimal digits, as `openssl rand -hex 32` prints. "
            "Check AGENTCONSOLE_MASTER_KEY, or the key file in AGENTCONSOLE_HOME."
        )
    return bytes.fromhex(text)


def derive_key(master_key: bytes, purpose: str) -> bytes:
    info = f"agentconsole {purpose}".encode()
    return HKDF(algorithm=SHA256(), length=32, salt=None, info=info).derive(master_key)


def key_id(master_key: bytes) -> str:
    """Tells keys apart, and gives nothing of one away."""
    return derive_key(master_key, "key id").hex()[:16]


def pgcrypto_key(master_key: bytes) -> str:
    return derive_key(master_key, "pgcrypto").hex()


def require_master_key() -> bytes:
    if settings.MASTER_KEY is None:
        raise ImproperlyConfigured(
            "There is no master key. Run `agentconsole up` to make one, "
            "or set AGENTCONSOLE_MASTER_KEY or AGENTCONSOLE_MASTER_KEY_FILE."
        )
    return settings.MASTER_KEY
