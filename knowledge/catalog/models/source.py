import secrets
from typing import Self

import pgtrigger
from django.db import models
from django.db.models.functions import Now

from core.accounts.caller import Caller
from core.accounts.models import Owned, OwnedQuerySet, audited
from core.fields import NAME_LENGTH, validate_name
from core.vault.models import forget_secret, secret_field
from core.vault.sealing import SecretRef
from knowledge.catalog.definition import Catalog, SourceSpec
from knowledge.catalog.models.grant import Grant


def new_key() -> str:
    return secrets.token_hex(6)


class SourceQuerySet(OwnedQuerySet["Source"]):
    def visible_to(self, caller: Caller) -> Self:
        """Only its editors read its catalog. Others are told what their scope may see."""
        if caller.is_admin:
            return self
        granted = Grant.objects.in_force().filter(user_id=caller.user_id).values("source_id")
        return self.filter(self.editors_include(caller) | models.Q(pk__in=granted))


class Source(Owned):
    name = models.CharField(max_length=NAME_LENGTH, unique=True, validators=[validate_name])
    # It names the schema of its tables, so a name that is used again inherits nothing.
    key = models.CharField(max_length=12, unique=True, default=new_key, editable=False)
    definition = models.JSONField(default=dict, blank=True, editable=False)
    version = models.PositiveIntegerField(default=0, editable=False)
    # The outside database, as `user@host:port/name`. The whole string is sealed.
    address = models.TextField(blank=True, editable=False)
    connection = secret_field()
    created_at = models.DateTimeField(auto_now_add=True)

    objects = SourceQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        triggers = [
            audited("source", masked=["connection_id"], ignored=["definition"]),
            forget_secret("connection_id", when_changed=["address"]),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def catalog(self) -> Catalog:
        return Catalog.model_validate(self.definition)

    @property
    def spec(self) -> SourceSpec:
        return SourceSpec(self.pk, self.name, self.key, self.version, self.catalog)

    @property
    def connection_ref(self) -> SecretRef:
        return SecretRef(self.connection_id, f"source:{self.key}:{self.address}")


class SourceVersion(models.Model):
    source = models.ForeignKey(Source, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    definition = models.JSONField()
    author = models.TextField(blank=True)
    created_at = models.DateTimeField(db_default=Now())

    class Meta:
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(fields=["source", "number"], name="source_version_numbers")
        ]
        triggers = [pgtrigger.Protect(name="immutable", operation=pgtrigger.Update)]

    def __str__(self) -> str:
        return f"{self.source}@{self.number}"
