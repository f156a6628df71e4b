import json

from core.accounts.caller import Caller
from core.outbound import origin_of
from core.vault.sealing import unseal
from providers.tools.credentials.identity import identity_headers
from providers.tools.credentials.models import address_of
from providers.tools.credentials.signing import Credentials
from providers.tools.credentials.tokens import AccessTokens
from providers.tools.models import Server

RELATED = ("extra_headers", "oauth")


def credentials_for(caller: Caller, server: Server) -> Credentials:
    """With `RELATED` selected, a server that has neither costs no query."""
    headers: dict[str, str] = {}
    if extra := getattr(server, "extra_headers", None):
        headers |= json.loads(unseal(extra.values_ref) or "{}")
    if _is_told_who_calls(server):
        headers |= identity_headers(caller)
    setup = getattr(server, "oauth", None)
    return Credentials(headers, AccessTokens(setup, caller.user_id) if setup else None)


def is_personal(server: Server) -> bool:
    """Whether it may answer one person otherwise than another."""
    setup = getattr(server, "oauth", None)
    return _is_told_who_calls(server) or bool(setup and setup.is_personal)


def _is_told_who_calls(server: Server) -> bool:
    extra = getattr(server, "extra_headers", None)
    return bool(extra and origin_of(address_of(server)) in extra.identity_origins)
