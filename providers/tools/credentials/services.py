"""An admin says how a server is signed in to."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from core.accounts.caller import Caller
from core.errors import Invalid
from core.outbound import origin_of
from core.vault.sealing import clean_credential, seal, unseal
from core.writes import configuring, save_valid
from providers.tools.credentials.identity import IDENTITY_PREFIX
from providers.tools.credentials.models import SCOPE, ExtraHeaders, OAuthSetup, address_of
from providers.tools.models import Server
from providers.tools.services import set_server_token

MAX_HEADERS = 20
HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,100}")
# The transport and the protocol set these.
RESERVED = re.compile(
    r"host|connection|upgrade|te|trailer|expect|accept-encoding|transfer-encoding|last-event-id"
    rf"|content-(length|type|encoding)|mcp-.*|{IDENTITY_PREFIX}.*",
    re.IGNORECASE,
)
TERMS = ("grant", "authorization_server", "authorization_url", "token_url", "client_id", "scopes")


def set_authentication(caller: Caller, server: Server, changes: Mapping[str, Any]) -> None:
    """Replaces each of `token`, `oauth`, `headers` and `identity_origins` that is given.

    An empty value removes it. A token and OAuth both fill Authorization, so one removes the other.
    """
    caller.require_admin("change how a server is signed in to")
    if changes.get("token") and changes.get("oauth"):
        raise Invalid("Give a token or OAuth, not both.")
    with configuring(caller):
        _require_address(server, changes)
        if "token" in changes or changes.get("oauth"):
            set_server_token(caller, server, changes.get("token"))
        if "oauth" in changes or changes.get("token"):
            _set_oauth(server, changes.get("oauth"))
        if "headers" in changes or "identity_origins" in changes:
            _set_headers(server, changes)
        _refuse_two_authorizations(server)


def remove_authentication(caller: Caller, server: Server) -> None:
    nothing = dict.fromkeys(("token", "oauth", "headers", "identity_origins"))
    set_authentication(caller, server, nothing)


def describe_authentication(caller: Caller, server: Server) -> dict[str, Any]:
    """Everything but the secrets."""
    caller.require_admin("see how a server is signed in to")
    extra = ExtraHeaders.objects.filter(server=server).first() or ExtraHeaders(server=server)
    setup = OAuthSetup.objects.filter(server=server).first()
    return {
        "has_token": unseal(server.token_ref) is not None,
        "header_names": extra.names if extra.names and unseal(extra.values_ref) else [],
        "identity_origins": extra.identity_origins,
        "oauth": setup
        and {
            **{term: getattr(setup, term) for term in TERMS},
            "has_client_secret": unseal(setup.client_secret_ref) is not None,
        },
    }


def _require_address(server: Server, changes: Mapping[str, Any]) -> None:
    """That which the admin was shown, since the secrets are sealed for it."""
    stored = Server.objects.get(id=server.id)
    if stored.archived_at or address_of(stored) != address_of(server):
        raise Invalid("The server's address has just changed. Look at it, and save again.")
    if not server.url and any(value for key, value in changes.items() if key != "token"):
        raise Invalid("A stdio server has no address, so it takes no headers and no OAuth.")


def _set_headers(server: Server, changes: Mapping[str, Any]) -> None:
    extra = ExtraHeaders.objects.filter(server=server).first() or ExtraHeaders(server=server)
    if "headers" in changes:
        headers = _clean_headers(changes["headers"] or {})
        extra.names = list(headers)
        extra.values = seal(json.dumps(headers), extra.values_ref.purpose) if headers else None
    if "identity_origins" in changes:
        extra.identity_origins = _clean_origins(server, changes["identity_origins"] or ())
    if extra.names or extra.identity_origins:
        extra.save()
    elif extra.pk:
        extra.delete()


def _clean_headers(headers: Mapping[str, str]) -> dict[str, str]:
    if len(headers) > MAX_HEADERS:
        raise Invalid(f"A server takes at most {MAX_HEADERS}.", field="headers")
    cleaned: dict[str, str] = {}
    for typed, value in headers.items():
        name = typed.strip()
        if not HEADER_NAME.fullmatch(name):  # it may be a misplaced secret, so it is not repeated
            raise Invalid("A header's name is one word, such as X-Api-Key.", field="headers")
        if RESERVED.fullmatch(name):
            raise Invalid(f"{name} is set by the product itself.", field="headers")
        if name.lower() in map(str.lower, cleaned):
            raise Invalid(f"{name} is given twice.", field="headers")
        cleaned[name] = clean_credential(value, f"headers.{name}")
    return cleaned


def _clean_origins(server: Server, listed: Sequence[str]) -> list[str]:
    try:
        origins = sorted({origin_of(url.strip()) for url in listed})
    except ValueError as error:
        raise Invalid(str(error), field="identity_origins") from None
    if origins and origins != [own := origin_of(address_of(server))]:
        raise Invalid(f"This server's tools are called only at {own}.", field="identity_origins")
    return origins


def _set_oauth(server: Server, given: Mapping[str, Any] | None) -> None:
    old = OAuthSetup.objects.filter(server=server).first()
    if not given:
        OAuthSetup.objects.filter(server=server).delete()
        return
    setup = OAuthSetup(server=server, **{term: given[term] for term in TERMS if term in given})
    setup.scopes = list(dict.fromkeys(" ".join(setup.scopes).split()))
    secret = given.get("client_secret")
    if "client_secret" not in given and old and _is_same_client(old, setup):
        secret = unseal(old.client_secret_ref)
    _check_terms(setup, has_secret=bool(secret))
    if old and all(getattr(old, term) == getattr(setup, term) for term in TERMS):
        setup = old  # so people stay connected
    else:
        OAuthSetup.objects.filter(server=server).delete()
        save_valid(setup)
    if secret != unseal(setup.client_secret_ref):
        secret = clean_credential(secret, "client_secret") if secret else None
        setup.client_secret = seal(secret, setup.client_secret_ref.purpose) if secret else None
        setup.save(update_fields=["client_secret"])
        setup.connections.filter(user=None).delete()


def _is_same_client(old: OAuthSetup, new: OAuthSetup) -> bool:
    names = ("client_id", "authorization_server", "token_url")
    return all(getattr(old, name) == getattr(new, name) for name in names)


def _check_terms(setup: OAuthSetup, *, has_secret: bool) -> None:
    if not setup.client_id and (has_secret or setup.token_url or not setup.is_personal):
        raise Invalid("Enter the client's ID.", field="client_id")
    if setup.client_id and not (setup.authorization_server or setup.token_url):
        # Otherwise the tool server would choose who is sent the client's secret.
        message = "Name where the client is registered, or enter a token address."
        raise Invalid(message, field="authorization_server")
    if not (has_secret or setup.is_personal):
        message = "Enter it. A saved one is kept only for the same client at the same address."
        raise Invalid(message, field="client_secret")
    if setup.is_personal and bool(setup.token_url) != bool(setup.authorization_url):
        missing = "authorization_url" if setup.token_url else "token_url"
        raise Invalid("Enter both the sign-in and the token address, or neither.", field=missing)
    if not all(map(SCOPE.fullmatch, setup.scopes)):
        raise Invalid("A scope is ASCII, with no quotation mark or backslash.", field="scopes")


def _refuse_two_authorizations(server: Server) -> None:
    names = ExtraHeaders.objects.filter(server=server).values_list("names", flat=True).first()
    is_filled = server.token_id or OAuthSetup.objects.filter(server=server).exists()
    if is_filled and "authorization" in map(str.lower, names or ()):
        raise Invalid("The token or OAuth already fills Authorization.", field="headers")
