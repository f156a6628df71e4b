from typing import Self

from django.core.validators import RegexValidator
from django.db import models

from core.accounts.caller import Caller
from core.accounts.models import Organization, audited
from core.fields import NAME_LENGTH, one_of, unique_unless_archived, validate_address
from core.outbound import origin_of
from core.vault.models import forget_secret, secret_field
from core.vault.sealing import SecretRef


class ServerQuerySet(models.QuerySet["Server"]):
    def visible_to(self, caller: Caller) -> Self:
        """Authors see the servers that they may bind."""
        servers = self.filter(archived_at=None) if caller.is_staff else self.none()
        if caller.is_admin:
            return servers
        grants = ServerGrant.objects.filter(server=models.OuterRef("id"))
        granted = grants.filter(organization_id__in=caller.organization_ids)
        return servers.filter(~models.Exists(grants) | models.Exists(granted))


class ServerKind(models.TextChoices):
    MCP = "mcp", "MCP"


class Discovery(models.TextChoices):
    LIVE = "live"


class Server(models.Model):
    name = models.CharField(
        max_length=NAME_LENGTH,
        validators=[
            # No dots, so that `server.tool` can be read only one way.
            RegexValidator(
                r"^[A-Za-z0-9][A-Za-z0-9_-]*\Z",
                "Use letters, digits, hyphens and underscores, starting with a letter or a digit.",
            )
        ],
        help_text="A model sees each of its tools as NAME__TOOL.",
    )
    kind = models.CharField(max_length=16, choices=ServerKind, default=ServerKind.MCP)
    url = models.CharField(
        "address",
        max_length=2000,
        validators=[validate_address],
        help_text="Changing it clears the token.",
    )
    enabled = models.BooleanField(default=True)
    discovery = models.CharField(max_length=16, choices=Discovery, default=Discovery.LIVE)
    emits_citations = models.BooleanField(
        default=False,
        help_text="Its results are retrieved passages: their sources are cited, and later turns"
        " are not shown them.",
    )
    organizations: "models.ManyToManyField[Organization, ServerGrant]" = models.ManyToManyField(
        Organization,
        through="ServerGrant",
        related_name="+",
        blank=True,
        help_text="Whose authors may bind it to an agent. With none, any author may.",
    )
    token = secret_field()
    created_at = models.DateTimeField(auto_now_add=True)
    archived_at = models.DateTimeField(null=True, blank=True, editable=False)

    objects = ServerQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [
            one_of("kind", ServerKind),
            one_of("discovery", Discovery),
            unique_unless_archived("name", message="A server with this name already exists."),
        ]
        triggers = [
            audited("server", masked=["token_id"]),
            forget_secret("token_id", when_changed=["url", "archived_at"]),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def token_ref(self) -> SecretRef:
        return SecretRef(self.token_id, f"server {self.id} token for {origin_of(self.url)}")


class ServerGrant(models.Model):
    server = models.ForeignKey(Server, models.CASCADE, related_name="grants")
    # Losing its last grant would open a server to every author.
    organization = models.ForeignKey(Organization, models.PROTECT, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["server", "organization"], name="one_grant_each")
        ]
        triggers = [
            audited(
                "server grant",
                subject="""concat_ws(' to ',
                    (SELECT name FROM tools_server WHERE id = changed.server_id),
                    (SELECT name FROM accounts_organization WHERE id = changed.organization_id))""",
            )
        ]

    def __str__(self) -> str:
        return f"{self.server} to {self.organization}"
