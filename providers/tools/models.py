from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models

from core.accounts.caller import Caller
from core.accounts.models import Organization, audited
from core.fields import NAME_LENGTH, one_of, unique_unless_archived, validate_address
from core.outbound import origin_of
from core.vault.models import forget_secret, secret_field
from core.vault.sealing import SecretRef

CALL_SECONDS = 120
MAX_CALL_SECONDS = 3600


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
    OPENAPI = "openapi", "OpenAPI"


class Transport(models.TextChoices):
    HTTP = "http", "Streamable HTTP"
    SSE = "sse", "SSE (legacy)"
    STDIO = "stdio", "A command (stdio)"


class Discovery(models.TextChoices):
    LIVE = "live", "Live: runs get whatever it lists"
    PINNED = "pinned", "Pinned: a new or changed tool waits for review"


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
    transport = models.CharField(max_length=16, choices=Transport, default=Transport.HTTP)
    url = models.CharField(
        "address",
        max_length=2000,
        blank=True,
        validators=[validate_address],
        help_text="For OpenAPI, the document's. Changing it clears the token.",
    )
    base_url = models.CharField(
        "base address",
        max_length=2000,
        blank=True,
        validators=[validate_address],
        help_text="Where calls go, if not to the origin that the document came from.",
    )
    command = models.CharField(
        max_length=2000,
        blank=True,
        help_text="One of the commands that the operator has listed.",
    )
    enabled = models.BooleanField(default=True)
    discovery = models.CharField(max_length=16, choices=Discovery, default=Discovery.LIVE)
    timeout_seconds = models.PositiveIntegerField(
        "timeout",
        default=CALL_SECONDS,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_CALL_SECONDS)],
        help_text="How many seconds a call may take.",
    )
    approve = ArrayField(
        models.TextField(),
        default=list,
        blank=True,
        help_text="The tools that need approval, whichever agent calls them.",
    )
    read_only = models.JSONField(
        default=dict,
        blank=True,
        help_text="By tool, whether it only reads, in place of what the server says.",
    )
    serves_agents = models.BooleanField(
        default=False,
        help_text="It is another deployment's /mcp: its agents share a run's budget.",
    )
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
    environment = secret_field()
    created_at = models.DateTimeField(auto_now_add=True)
    archived_at = models.DateTimeField(null=True, blank=True, editable=False)

    objects = ServerQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [
            one_of("kind", ServerKind),
            one_of("transport", Transport),
            one_of("discovery", Discovery),
            unique_unless_archived("name", message="A server with this name already exists."),
        ]
        triggers = [
            audited("server", masked=["token_id", "environment_id"]),
            forget_secret("token_id", when_changed=["url", "base_url", "archived_at"]),
            forget_secret(
                "environment_id", when_changed=["command", "archived_at"], name="forget_environment"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def token_ref(self) -> SecretRef:
        origin = origin_of(self.url) if self.url else "nowhere"
        return SecretRef(self.token_id, f"server {self.id} token for {origin}")

    @property
    def environment_ref(self) -> SecretRef:
        return SecretRef(self.environment_id, f"server {self.id} environment for {self.command}")

    @property
    def is_command(self) -> bool:
        return self.transport == Transport.STDIO

    def clean(self) -> None:
        is_mcp = self.kind == ServerKind.MCP
        rules = [
            ("name", self.name != "import", "This name is kept for /servers/import."),
            ("transport", is_mcp or self.transport == Transport.HTTP, "OpenAPI is over http only."),
            ("url", self.url or self.is_command, "This field is required."),
            ("url", not (self.url and self.is_command), "A stdio server has no address."),
            ("command", self.command or not self.is_command, "A stdio server needs one."),
            ("command", self.is_command or not self.command, "Only a stdio server has one."),
            ("base_url", not (is_mcp and self.base_url), "Only an OpenAPI server has one."),
            ("serves_agents", is_mcp or not self.serves_agents, "Only an MCP server can."),
        ]
        for field, holds, message in rules:
            if not holds:
                raise ValidationError({field: message})


class Listing(models.Model):
    """What a server offered when it last answered, and whether it has failed since."""

    server = models.OneToOneField(Server, models.CASCADE, primary_key=True, related_name="listing")
    tools = models.JSONField(default=list)  # each one a `ListedTool`
    digest = models.TextField(blank=True)
    listed_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)
    checked_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"The tools of {self.server}"


class Review(models.Model):
    """The tools of a pinned server, as an admin accepted them."""

    server = models.OneToOneField(Server, models.CASCADE, related_name="review")
    tools = models.JSONField(default=list)
    digests = models.JSONField(default=dict)  # by name: all that a run has to read

    class Meta:
        triggers = [
            audited(
                "tool review",
                subject="(SELECT name FROM tools_server WHERE id = changed.server_id)",
                ignored=["tools"],
            )
        ]

    def __str__(self) -> str:
        return f"The reviewed tools of {self.server}"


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
