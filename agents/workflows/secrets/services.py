"""Saving and deleting secrets."""

from collections.abc import Iterable

import httpx2

from agents.workflows.models.secret import NamedSecret
from core.accounts.caller import Caller
from core.accounts.models import Organization
from core.errors import Invalid
from core.outbound import origin_of
from core.vault.sealing import clean_credential, seal, unseal
from core.writes import configuring, save_valid

# A value is struck out of whatever a server answers, and a shorter one would match by chance.
MIN_VALUE_LENGTH = 8


def save_secret(
    caller: Caller,
    secret: NamedSecret,
    *,
    value: str | None = None,
    organizations: Iterable[Organization] | None = None,
) -> None:
    """With no `value` it keeps the one that it has, unless that would go anywhere new."""
    caller.require_admin("change secrets")
    with configuring(caller):
        secret.origins = list(dict.fromkeys(map(_clean_origin, secret.origins or ())))
        if not secret.origins:
            raise Invalid("Give at least one, such as https://api.example.com.", field="origins")
        stored = NamedSecret.objects.filter(id=secret.id).first()
        if value is None and stored and _destination(stored) == _destination(secret):
            save_valid(secret)
        else:
            value = _kept_value(stored, secret) if value is None else _clean_value(value)
            save_valid(secret)
            secret.sealed = seal(value, secret.value_ref.purpose)
            secret.save(update_fields=["sealed"])
        if organizations is not None:
            secret.organizations.set(organizations)


def delete_secret(caller: Caller, secret: NamedSecret) -> None:
    """Even while workflows name it, since this is how an admin stops them."""
    caller.require_admin("delete secrets")
    with configuring(caller):
        secret.delete()


def _destination(secret: NamedSecret) -> tuple[list[str], str]:
    return secret.origins, secret.header


def _kept_value(stored: NamedSecret | None, secret: NamedSecret) -> str:
    """Otherwise an admin who never knew it could have it sent to a server of their own."""
    if stored and (set(secret.origins) - set(stored.origins) or secret.header != stored.header):
        raise Invalid("Give it again, to add an origin or to change the header.", field="value")
    if value := stored and unseal(stored.value_ref):
        return value
    raise Invalid("This is required.", field="value")


def _clean_value(value: str) -> str:
    if len(value := clean_credential(value, "value")) < MIN_VALUE_LENGTH:
        raise Invalid(f"Use at least {MIN_VALUE_LENGTH} characters.", field="value")
    return value


def _clean_origin(written: str) -> str:
    try:
        origin = origin_of(written := written.strip())
    except ValueError as error:
        raise Invalid(str(error), field="origins") from None
    url = httpx2.URL(written)
    if url.userinfo or url.raw_path != b"/" or url.fragment or "*" in url.host or "%" in url.host:
        problem = "An origin is a scheme, a host and perhaps a port, with no path and no wildcard."
        raise Invalid(problem, field="origins")
    return origin
