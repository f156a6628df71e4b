"""Access tokens, renewed once however many processes want one.

A refresh token may work only once. Whoever takes the row's lease renews, and the others wait for
the row to change. Nobody holds a lock or a database connection meanwhile.
"""

import asyncio
import importlib
import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import httpx2
from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Now

from core.database import database_visit
from core.vault.sealing import seal, unseal
from providers.tools.credentials.errors import (
    AuthorizationFailed,
    GrantEnded,
    NeedsMoreAccess,
    NotConnected,
)
from providers.tools.credentials.models import Connection, OAuthSetup

if TYPE_CHECKING:
    from providers.tools.credentials.oauth import Authority

LEASE_SECONDS = 40  # longer than a renewal may take
POLL_SECONDS = 0.1
EARLY_SECONDS = 30
MAX_SCOPES = 100
OAUTH_MODULE = "providers.tools.credentials.oauth"

# A renewal has a loop of its own. If it ended with a stopped run, the grant would be lost.
_renewals = ThreadPoolExecutor(8, thread_name_prefix="oauth")


def authority_of(setup: OAuthSetup) -> "Authority":
    from providers.tools.credentials.oauth import Authority

    return Authority(setup, unseal(setup.client_secret_ref))


@dataclass(frozen=True, slots=True)
class _Held:
    connection: Connection
    stored: str | None = field(repr=False)  # the SDK's tokens, as JSON
    token: str | None = field(default=None, repr=False)
    renew_at: float = 0
    expires_at: float = 0

    def serves_until(self, moment: float, refused: str | None) -> bool:
        return self.token not in (None, refused) and time.time() < moment


class AccessTokens:
    """Those of one person, or of everybody, for one server."""

    def __init__(self, setup: OAuthSetup, user_id: int | None) -> None:
        self._setup = setup
        self._user_id: Any = user_id if setup.is_personal else None  # None finds the shared one
        self._held: _Held | None = None
        self.unmet: NotConnected | None = None  # what only the person can mend

    async def current(self, refused: str | None = None) -> str:
        """A token other than `refused`; or NotConnected, or AuthorizationFailed."""
        held = self._held
        if not (held and held.serves_until(held.renew_at, refused)):
            self._held = held = await self._obtain(refused)
            self.unmet = None
        return held.token or ""

    async def heed_refusal(self, response: httpx2.Response) -> None:
        """Notes the scopes that a 403 demands. An admin's own list of them is never widened."""
        if self._setup.is_personal and not self._setup.scopes:
            oauth = await asyncio.to_thread(importlib.import_module, OAUTH_MODULE)
            if scopes := oauth.scopes_demanded(response):
                await self._remember(scopes)
                self.unmet = NeedsMoreAccess(self._setup.server.name)

    @database_visit
    @transaction.atomic
    def _remember(self, scopes: list[str]) -> None:
        for row in self._setup.connections.select_for_update().filter(user_id=self._user_id):
            row.further_scopes = list(dict.fromkeys([*scopes, *row.further_scopes]))[:MAX_SCOPES]
            row.lacks_scopes = True
            row.save(update_fields=["further_scopes", "lacks_scopes"])

    async def _obtain(self, refused: str | None) -> _Held:
        give_up_at = time.monotonic() + 2 * LEASE_SECONDS
        held = first = await self._read()
        while not held.serves_until(held.renew_at, refused):
            if self._setup.is_personal and held.stored is None:
                self.unmet = NotConnected(self._setup.server.name)
                raise self.unmet
            if held.token and held.connection.tokens_id != first.connection.tokens_id:
                break  # just renewed, and as good as it gets
            if time.monotonic() > give_up_at:
                raise AuthorizationFailed("Its token could not be renewed in time.")
            try:
                if not await asyncio.wrap_future(_renewals.submit(_renew_in_own_loop, held)):
                    await asyncio.sleep(POLL_SECONDS)
            except AuthorizationFailed:
                if held.serves_until(held.expires_at, refused):
                    break
                raise
            held = await self._read()
        return held

    @database_visit
    @transaction.atomic
    def _read(self) -> _Held:
        # Locked, because a renewal deletes the secret that the row names.
        own = self._setup.connections.select_for_update().filter(Q(user_id=self._user_id))
        connection = own.first() or self._create()
        if (stored := unseal(connection.tokens_ref)) is None:
            return _Held(connection, None)
        tokens = json.loads(stored)
        expires_at = tokens["expires_at"] or float("inf")
        early = min(EARLY_SECONDS, (expires_at - tokens["issued_at"]) / 2)
        return _Held(connection, stored, tokens["access_token"], expires_at - early, expires_at)

    @transaction.atomic
    def _create(self) -> Connection:
        if not OAuthSetup.objects.select_for_update(no_key=True).filter(id=self._setup.id):
            raise AuthorizationFailed("Its authentication has just been changed.")
        own = self._setup.connections.filter(Q(user_id=self._user_id))
        return own.first() or self._setup.connections.create(user_id=self._user_id)


def _renew_in_own_loop(held: _Held) -> bool:
    """False if somebody else is renewing, or has renewed."""
    return asyncio.run(_renew(held))


async def _renew(held: _Held) -> bool:
    importlib.import_module(OAUTH_MODULE)  # not on a database thread
    connection = held.connection
    if not (authority := await _take_lease(connection)):
        return False
    try:
        tokens = await authority.renew(held.stored)
    except GrantEnded:
        await _replace_tokens(connection, None)
    except BaseException:
        await _end_lease(connection)
        raise
    else:
        await _replace_tokens(connection, tokens.model_dump_json())
    return True


def _unchanged(connection: Connection) -> Q:
    return Q(id=connection.id, tokens_id=connection.tokens_id)


@database_visit
def _take_lease(connection: Connection) -> "Authority | None":
    is_free = Q(renewing_until=None) | Q(renewing_until__lt=Now())
    free = Connection.objects.filter(_unchanged(connection), is_free)
    if not free.update(renewing_until=Now() + timedelta(seconds=LEASE_SECONDS)):
        return None
    return authority_of(connection.setup)


@database_visit
def _end_lease(connection: Connection) -> None:
    Connection.objects.filter(_unchanged(connection)).update(renewing_until=None)


@database_visit
@transaction.atomic
def _replace_tokens(connection: Connection, stored: str | None) -> None:
    """Unless the person has disconnected, or connected afresh, in the meantime."""
    if row := Connection.objects.select_for_update().filter(_unchanged(connection)).first():
        row.tokens = seal(stored, connection.tokens_ref.purpose) if stored else None
        row.renewing_until = None
        row.save(update_fields=["tokens", "renewing_until"])
