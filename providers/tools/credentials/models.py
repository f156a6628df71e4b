"""Each row is deleted when its server's address changes, and takes its secret along."""

import re

import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.db import models

from core.accounts.models import User, audited
from core.fields import one_of, validate_address
from core.outbound import origin_of
from core.vault.models import forget_secret, secret_field
from core.vault.sealing import SecretRef
from providers.tools.models import Server

SCOPE = re.compile(r"[!#-\[\]-~]+")
MAX_SCOPE_CHARS = 500
SERVER_NAME = "(SELECT name FROM tools_server WHERE id = changed.server_id)"


def address_of(server: Server) -> str:
    """Where its tools are called. No credential goes to any other origin."""
    return server.base_url or server.url


class ExtraHeaders(models.Model):
    """What a server is sent besides a Bearer token."""

    server = models.OneToOneField(Server, models.CASCADE, related_name="extra_headers")
    names = ArrayField(models.TextField(), default=list, blank=True)
    values = secret_field()  # a JSON object
    identity_origins = ArrayField(models.TextField(), default=list, blank=True)

    class Meta:
        verbose_name_plural = "extra headers"
        triggers = [
            audited("server headers", subject=SERVER_NAME, masked=["values_id"]),
            forget_secret("values_id", when_changed=["server_id"]),
        ]

    def __str__(self) -> str:
        return f"headers of {self.server}"

    @property
    def values_ref(self) -> SecretRef:
        origin = origin_of(address_of(self.server))
        return SecretRef(self.values_id, f"server {self.server_id} headers for {origin}")


class Grant(models.TextChoices):
    CLIENT_CREDENTIALS = "client_credentials", "One account for everybody"
    AUTHORIZATION_CODE = "authorization_code", "Each person connects their own account"


def _address_field() -> "models.CharField[str, str]":
    return models.CharField(max_length=2000, blank=True, validators=[validate_address])


class OAuthSetup(models.Model):
    """Apart from its secret it is replaced and never changed, so no token outlives its terms."""

    server = models.OneToOneField(Server, models.CASCADE, related_name="oauth")
    grant = models.CharField(max_length=32, choices=Grant)
    authorization_server = _address_field()
    authorization_url = _address_field()
    token_url = _address_field()
    client_id = models.CharField(max_length=2000, blank=True)
    client_secret = secret_field()
    scopes = ArrayField(models.CharField(max_length=MAX_SCOPE_CHARS), default=list, blank=True)

    class Meta:
        verbose_name = "OAuth setup"
        constraints = [one_of("grant", Grant)]
        triggers = [
            audited("server oauth", subject=SERVER_NAME, masked=["client_secret_id"]),
            forget_secret("client_secret_id", when_changed=["server_id"]),
        ]

    def __str__(self) -> str:
        return f"OAuth of {self.server}"

    @property
    def is_personal(self) -> bool:
        return self.grant == Grant.AUTHORIZATION_CODE

    @property
    def entered_origins(self) -> list[str]:
        """Those that an admin typed. Only these may be private."""
        entered = (self.authorization_server, self.authorization_url, self.token_url)
        return [origin_of(url) for url in (address_of(self.server), *entered) if url]

    @property
    def purpose(self) -> str:
        return f"server {self.server_id} OAuth {self.id} for {' '.join(self.entered_origins)}"

    @property
    def client_secret_ref(self) -> SecretRef:
        return SecretRef(self.client_secret_id, f"{self.purpose} client secret")


class Connection(models.Model):
    """A person's tokens for a server or, with no person, everybody's.

    One without tokens records that a run has asked the person to connect, which lets them.
    """

    setup = models.ForeignKey(OAuthSetup, models.CASCADE, related_name="connections")
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    tokens = secret_field()
    connected_at = models.DateTimeField(null=True)
    renewing_until = models.DateTimeField(null=True)
    further_scopes = ArrayField(
        models.TextField(), default=list, db_default=[], help_text="That the server has asked for."
    )
    lacks_scopes = models.BooleanField(
        default=False, db_default=False, help_text="Until the person connects again."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["setup", "user"], nulls_distinct=False, name="one_connection_each"
            )
        ]
        triggers = [forget_secret("tokens_id", when_changed=["setup_id", "user_id"])]

    def __str__(self) -> str:
        return f"connection to {self.setup.server}"

    @property
    def status(self) -> str:
        if not self.tokens_id:
            return "not_connected"
        return "needs_more_access" if self.lacks_scopes else "connected"

    @property
    def tokens_ref(self) -> SecretRef:
        return SecretRef(self.tokens_id, f"{self.setup.purpose} tokens of user {self.user_id}")


class Handshake(models.Model):
    """A person is away at the authorization server. Only their latest visit counts."""

    connection = models.OneToOneField(Connection, models.CASCADE, related_name="+")
    state_digest = models.CharField(max_length=64, unique=True)
    pending = secret_field()

    class Meta:
        triggers = [forget_secret("pending_id", when_changed=["connection_id"])]

    def __str__(self) -> str:
        return f"handshake for {self.connection}"


class AddressedServer(Server):
    """Only carries the trigger, which must sit on the servers' table."""

    class Meta:
        proxy = True
        default_permissions = ()
        triggers = [
            pgtrigger.Trigger(
                name="forget_credentials",
                when=pgtrigger.After,
                operation=pgtrigger.Update,
                condition=pgtrigger.AnyChange("url", "base_url", "archived_at"),
                func="""
                    DELETE FROM credentials_handshake h
                        USING credentials_connection c, credentials_oauthsetup s
                        WHERE h.connection_id = c.id AND c.setup_id = s.id AND s.server_id = OLD.id;
                    DELETE FROM credentials_connection c USING credentials_oauthsetup s
                        WHERE c.setup_id = s.id AND s.server_id = OLD.id;
                    DELETE FROM credentials_oauthsetup WHERE server_id = OLD.id;
                    DELETE FROM credentials_extraheaders WHERE server_id = OLD.id;
                    RETURN NULL;
                """,
            )
        ]
