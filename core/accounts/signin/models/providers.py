from typing import Any, Self
from urllib.parse import urlsplit

from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.db import models
from django.urls import reverse

from core.accounts.caller import Caller
from core.accounts.models import Organization, Role, User, audited
from core.fields import NAME_LENGTH, validate_address, validate_name
from core.vault.models import forget_secret, secret_field
from core.vault.sealing import SecretRef

DISCOVERY_PATH = "/.well-known/openid-configuration"


def is_protected(url: str) -> bool:
    """An ID token is believed for having come straight from the provider, so nobody may listen."""
    parts = urlsplit(url)
    return parts.scheme == "https" or parts.hostname in ("localhost", "127.0.0.1", "::1")


def validate_issuer(url: str) -> None:
    validate_address(url)
    if not is_protected(url):
        raise ValidationError("Use https://. Only a provider on this machine may go without.")


class ForAdmins(models.QuerySet[Any]):
    def visible_to(self, caller: Caller) -> Self:
        return self if caller.is_admin else self.none()


class IdentityProvider(models.Model):
    name = models.CharField(
        max_length=NAME_LENGTH,
        unique=True,
        validators=[validate_name],
        help_text="It is part of the redirect address, which you are shown once this is saved.",
    )
    label = models.CharField(
        max_length=100, blank=True, help_text="What follows “Sign in with”, if not the name."
    )
    issuer = models.CharField(
        max_length=500,
        validators=[validate_issuer],
        help_text="Such as https://login.example.org/realms/staff.",
    )
    client_id = models.CharField("client id", max_length=500)
    secret = secret_field()
    scopes = models.CharField(
        max_length=500,
        default="openid profile email",
        help_text="Some providers name a person's groups only if you add groups.",
    )
    groups_claim = models.CharField(
        max_length=200, default="groups", help_text="Dots lead inside: realm_access.roles."
    )
    require_group = models.BooleanField(
        "require a mapped group",
        default=True,
        help_text="Otherwise anyone whom the provider knows gets an account, as a member.",
    )
    match_by_email = models.BooleanField(
        "match by e-mail",
        default=False,
        help_text="Someone's first sign-in takes over the account that has their verified address.",
    )
    enabled = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = ForAdmins.as_manager()

    class Meta:
        ordering = ["name"]
        triggers = [
            audited("identity_provider", masked=["secret_id"]),
            forget_secret("secret_id", when_changed=["issuer"]),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def discovery_url(self) -> str:
        return self.issuer.rstrip("/").removesuffix(DISCOVERY_PATH) + DISCOVERY_PATH

    @property
    def callback_path(self) -> str:
        return reverse("oidc-callback", args=[self.name])

    @property
    def secret_ref(self) -> SecretRef:
        return SecretRef(self.secret_id, f"identity provider {self.id} secret for {self.issuer}")


class GroupMapping(models.Model):
    provider = models.ForeignKey(IdentityProvider, models.CASCADE, related_name="mappings")
    group = models.CharField(max_length=500, help_text="Exactly as the provider sends it.")
    organization = models.ForeignKey(
        Organization, models.PROTECT, null=True, blank=True, related_name="+"
    )
    role = models.CharField(
        max_length=16, choices=Role, blank=True, help_text="A person gets the highest of theirs."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    objects = ForAdmins.as_manager()

    class Meta:
        ordering = ["provider", "group", "id"]
        constraints = [
            models.UniqueConstraint(
                fields=["provider", "group", "organization"],
                nulls_distinct=False,
                name="one_mapping_each",
            ),
            models.CheckConstraint(
                condition=models.Q(role__in=["", *Role.values]), name="mapping_known_role"
            ),
        ]
        triggers = [audited("group_mapping", subject='changed."group"')]

    def __str__(self) -> str:
        return self.group


class Identity(models.Model):
    """Who a person is at a provider, and what its groups last gave them."""

    provider = models.ForeignKey(IdentityProvider, models.CASCADE, related_name="identities")
    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    issuer = models.TextField()  # a subject means nothing at another one
    subject = models.CharField(max_length=255)
    given_role = models.CharField(max_length=16, blank=True)
    given_organization_ids = ArrayField(models.BigIntegerField(), default=list)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["provider", "issuer", "subject"], name="one_identity")
        ]
        triggers = [
            audited(
                "identity",
                subject="(SELECT username FROM accounts_user WHERE id = changed.user_id)",
                masked=["subject"],  # at some providers, their e-mail address
                ignored=["given_role", "given_organization_ids"],
            )
        ]

    def __str__(self) -> str:
        return f"{self.user} at {self.provider}"
