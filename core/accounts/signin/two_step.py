"""Codes from an authenticator app (TOTP), and the recovery codes that stand in for it."""

import re
import secrets
import time
from base64 import b32decode, b32encode
from unicodedata import normalize

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP

from core.accounts.caller import Caller
from core.accounts.models import User
from core.accounts.models.credentials import digest_of
from core.accounts.signin.models import Authenticator
from core.errors import Conflict, Invalid
from core.vault.sealing import seal, unseal
from core.writes import configuring

STEP_SECONDS = 30
RECOVERY_CODES = 10
WRONG_CODE = "That code is wrong, or has been used. Wait for your app's next one."


def is_on(person: User) -> bool:
    return Authenticator.objects.guarding(person).exists()


def begin(person: User) -> None:
    with configuring(person.caller):
        if is_on(person):
            raise Conflict("Two-step sign-in is already on.")
        row, _ = Authenticator.objects.get_or_create(user=person)
        row.secret = seal(b32encode(secrets.token_bytes(20)).decode(), row.secret_ref.purpose)
        row.save()


def unconfirmed_key(person: User) -> str | None:
    row = Authenticator.objects.filter(user=person, is_confirmed=False).first()
    return unseal(row.secret_ref) if row else None


def address_for_app(person: User, key: str) -> str:
    return _totp(key).get_provisioning_uri(person.username, "agentconsole")


def confirm(person: User, code: str) -> list[str]:
    """Turns it on, and gives the recovery codes."""
    with configuring(person.caller):
        row = Authenticator.objects.filter(user=person, is_confirmed=False).first()
        if not (row and _take(row, code)):
            raise Invalid("That code is wrong. Check your device's clock.", field="code")
        row.is_confirmed = True
        row.save()
        return renew_recovery_codes(person)


def use_code(person: User, code: str) -> bool:
    """Whether this is a good code, of either kind. If so, it is no longer."""
    with configuring(person.caller):
        row = Authenticator.objects.guarding(person).first()
        if not (row and _take(row, code)):
            return False
        row.save()
        return True


def renew_recovery_codes(person: User) -> list[str]:
    # 80 random bits each, so their digests need no key, and outlast a lost master key.
    codes = [b32encode(secrets.token_bytes(10)).decode().lower() for _ in range(RECOVERY_CODES)]
    with configuring(person.caller):
        Authenticator.objects.guarding(person).update(recovery_digests=list(map(digest_of, codes)))
    return ["-".join(re.findall("....", code)) for code in codes]


def turn_off(person: User) -> None:
    with configuring(person.caller):
        Authenticator.objects.filter(user=person).delete()


def remove_authenticator(caller: Caller | None, person: User) -> None:
    """For someone who has lost theirs. With no caller, it is for the operator's terminal."""
    if caller:
        caller.require_admin("remove an authenticator")
        caller.require_lasting("remove an authenticator")
        if caller.user_id == person.id:
            raise Conflict("Turn off your own at /account/, which asks for a code.")
    with configuring(caller):
        Authenticator.objects.filter(user=person).delete()


def _take(row: Authenticator, typed: str) -> bool:
    code = re.sub("[^a-z0-9]", "", normalize("NFKC", typed).lower())
    if digest_of(code) in row.recovery_digests:
        row.recovery_digests.remove(digest_of(code))
        return True
    if not (key := unseal(row.secret_ref)):
        return False
    now = int(time.time()) // STEP_SECONDS
    for step in range(max(now - 1, row.last_step + 1), now + 2):
        if secrets.compare_digest(_totp(key).generate(step * STEP_SECONDS), code.encode()):
            row.last_step = step
            return True
    return False


def _totp(key: str) -> TOTP:
    return TOTP(b32decode(key), 6, SHA1(), STEP_SECONDS)  # what every authenticator app assumes
