"""A person connects their own account to a server, and disconnects it."""

import hashlib
from contextlib import suppress

from asgiref.sync import async_to_sync
from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from core.accounts.caller import Caller
from core.accounts.models import AuditEntry
from core.errors import Invalid, NotFound
from core.vault.sealing import SecretRef, seal, unseal
from providers.tools.credentials.errors import AuthorizationFailed
from providers.tools.credentials.models import Connection, Grant, Handshake, OAuthSetup
from providers.tools.credentials.tokens import authority_of
from providers.tools.models import Server

STALE = "This sign-in was not started in this browser, or is already over. Connect again."


def connections_of(caller: Caller) -> QuerySet[Connection]:
    own = Connection.objects.filter(user_id=caller.user_id).select_related("setup__server")
    return own.order_by("setup__server__name")


def redirect_path(server_id: int) -> str:
    """For a client that an admin entered, whose authorization server therefore cannot change."""
    return reverse("connection-callback", args=[server_id])


def start_connecting(caller: Caller, server_name: str, session_key: str, site: str) -> str:
    """The address at which the person signs in. Never call this inside a transaction."""
    setup = _setup_for(caller, server_name)
    # A path for each authorization server keeps one from being handed another's code.
    by_issuer = reverse("connection-callback", args=["-"]).removesuffix("-") + "{issuer_hash}"
    path = redirect_path(setup.server_id) if setup.client_id else by_issuer
    earlier = connections_of(caller).filter(setup=setup).first()
    further_scopes = earlier.further_scopes if earlier else []
    pending = async_to_sync(authority_of(setup).start)(site + path, further_scopes)
    with transaction.atomic():
        if not OAuthSetup.objects.select_for_update(no_key=True).filter(id=setup.id):
            raise Invalid(STALE)
        connection, _ = setup.connections.get_or_create(user_id=caller.user_id)
        sealed = seal(pending.model_dump_json(), _purpose(connection, session_key))
        fields = {"state_digest": _digest(pending.state), "pending": sealed}
        Handshake.objects.update_or_create(connection=connection, defaults=fields)
    return pending.url


def finish_connecting(caller: Caller, state: str, session_key: str, callback_url: str) -> Server:
    """Works once, and only in the session that started. Never call this inside a transaction."""
    own = Handshake.objects.filter(connection__user_id=caller.user_id, state_digest=_digest(state))
    if not (handshake := own.select_related("connection__setup__server").first()):
        raise Invalid(STALE)
    connection = handshake.connection
    pending = unseal(SecretRef(handshake.pending_id, _purpose(connection, session_key)))
    if not (pending and own.delete()[0]):
        raise Invalid(STALE)
    tokens = async_to_sync(authority_of(connection.setup).finish)(pending, callback_url)
    with transaction.atomic():
        sealed = seal(tokens.model_dump_json(), connection.tokens_ref.purpose)
        row = Connection.objects.filter(id=connection.id)
        afresh = {"connected_at": timezone.now(), "renewing_until": None, "lacks_scopes": False}
        if not row.update(tokens=sealed, **afresh):
            raise Invalid(STALE)
        _audit(caller, connection, AuditEntry.Action.CREATE)
    return connection.setup.server


def disconnect(caller: Caller, server_name: str) -> None:
    """Forgets the tokens, and then asks their issuer to revoke them, if it is willing."""
    with transaction.atomic():
        own = connections_of(caller).select_for_update(of=["self"])
        if not (connection := own.filter(setup__server__name=server_name).first()):
            raise NotFound(f"You have no connection to “{server_name}”.")
        stored = unseal(connection.tokens_ref)
        Handshake.objects.filter(connection=connection).delete()
        Connection.objects.filter(id=connection.id).update(
            tokens=None, renewing_until=None, further_scopes=[], lacks_scopes=False
        )
        if connection.tokens_id:
            _audit(caller, connection, AuditEntry.Action.DELETE)
    if stored:
        with suppress(AuthorizationFailed):
            async_to_sync(authority_of(connection.setup).revoke)(stored)


def _setup_for(caller: Caller, server_name: str) -> OAuthSetup:
    was_asked = Q(id__in=connections_of(caller).values("setup_id"))
    is_seen = Q(server__in=Server.objects.visible_to(caller))
    setups = OAuthSetup.objects.filter(was_asked | is_seen, grant=Grant.AUTHORIZATION_CODE)
    if setup := setups.filter(server__name=server_name).select_related("server").first():
        return setup
    raise NotFound(f"No server “{server_name}” is waiting for you to connect. Ask the agent again.")


def _purpose(connection: Connection, session_key: str) -> str:
    return f"{connection.tokens_ref.purpose} pending in session {_digest(session_key)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _audit(caller: Caller, connection: Connection, action: str) -> None:
    """No trigger does this, because it would log every refresh."""
    AuditEntry.objects.create(
        actor=caller.username,
        action=action,
        kind="connection",
        subject_id=str(connection.id),
        subject=f"{caller.username} to {connection.setup.server}",
    )
