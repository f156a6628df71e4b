from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.core.validators import RegexValidator
from django.db import models

from core.accounts.caller import Caller
from core.accounts.models import Organization, audited
from core.fields import NAME_LENGTH, validate_name
from core.vault.models import forget_secret, secret_field
from core.vault.sealing import SecretRef

MAX_ORIGINS = 20

_names_a_header = RegexValidator(r"^[A-Za-z0-9_-]+\Z", "Enter a header's name, such as X-Api-Key.")


class NamedSecretQuerySet(models.QuerySet["NamedSecret"]):
    def visible_to(self, caller: Caller) -> Self:
        return self if caller.is_admin else self.none()

    def usable_by(self, caller: Caller) -> Self:
        """Those that the caller may name in a step."""
        if caller.is_admin or not caller.is_staff:
            return self.visible_to(caller)
        grants = SecretGrant.objects.filter(secret=models.OuterRef("id"))
        granted = grants.filter(organization_id__in=caller.organization_ids)
        return self.filter(~models.Exists(grants) | models.Exists(granted))


class NamedSecret(models.Model):
    """A credential that an HTTP step names. An admin says where it goes, and in which header."""

    name = models.CharField(max_length=NAME_LENGTH, unique=True, validators=[validate_name])
    origins = ArrayField(models.CharField(max_length=300), size=MAX_ORIGINS)
    header = models.CharField(
        max_length=100,
        blank=True,
        validators=[_names_a_header],
        help_text="The header that carries the value as it is. Leave it empty for a bearer token.",
    )
    organizations: "models.ManyToManyField[Organization, SecretGrant]" = models.ManyToManyField(
        Organization, through="SecretGrant", related_name="+", blank=True
    )
    sealed = secret_field()
    created_at = models.DateTimeField(auto_now_add=True)

    objects = NamedSecretQuerySet.as_manager()

    class Meta:
        verbose_name = "secret"
        ordering = ["name"]
        triggers = [
            audited("secret", masked=["sealed_id"]),
            forget_secret("sealed_id", when_changed=["origins", "header"]),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def value_ref(self) -> SecretRef:
        return SecretRef(self.sealed_id, f"secret {self.id} for {' '.join(self.origins)}")


class SecretGrant(models.Model):
    secret = models.ForeignKey(NamedSecret, models.CASCADE, related_name="grants")
    # Losing its last grant would open a secret to every author.
    organization = models.ForeignKey(Organization, models.PROTECT, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["secret", "organization"], name="one_secret_grant_each")
        ]
        triggers = [
            audited(
                "secret grant",
                subject="""concat_ws(' to ',
                    (SELECT name FROM workflows_namedsecret WHERE id = changed.secret_id),
                    (SELECT name FROM accounts_organization WHERE id = changed.organization_id))""",
            )
        ]

    def __str__(self) -> str:
        return f"{self.secret} to {self.organization}"
