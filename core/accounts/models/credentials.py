"""Tokens and sign-in links. Only their digests are stored."""

import hashlib
from typing import Self

from django.contrib.postgres.expressions import ArraySubquery
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Now
from django.utils import timezone

from core.accounts.caller import Caller, TokenLimits
from core.accounts.hooks import all_agents
from core.accounts.models.audit import audited
from core.accounts.models.people import User
from core.indexed import AnyOfIds


def digest_of(secret: str) -> str:
    # These are 256 random bits, so a slow hash would add nothing but time to each request.
    return hashlib.sha256(secret.encode()).hexdigest()


class TokenQuerySet(models.QuerySet["Token"]):
    def visible_to(self, caller: Caller) -> Self:
        return self if caller.is_admin else self.filter(user_id=caller.user_id)

    def with_agents(self) -> Self:
        """So that `agents` costs no query for each."""
        is_named = AnyOfIds("id", models.OuterRef("agent_ids"))
        return self.annotate(
            agent_names=ArraySubquery(all_agents().filter(is_named).values("name"))
        )

    def in_force(self) -> Self:
        return self.filter(models.Q(expires_at=None) | models.Q(expires_at__gt=Now()))


class Token(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens", verbose_name="person")
    name = models.CharField(max_length=100, help_text="What it is for.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    prefix = models.CharField("starts with", max_length=8, editable=False)
    read_only = models.BooleanField(
        "only reads",
        default=False,
        db_default=False,
        help_text="It changes nothing, and starts no run.",
    )
    metrics_only = models.BooleanField(
        "only reads the metrics",
        default=False,
        db_default=False,
        help_text="For Prometheus. Its holder must be an admin.",
    )
    # Not a table of links, whose last row would go with its agent and leave the token unlimited.
    agent_ids = ArrayField(models.BigIntegerField(), null=True, blank=True, editable=False)
    expires_at = models.DateTimeField(null=True, blank=True)
    last_used_at = models.DateTimeField(
        null=True, blank=True, editable=False, help_text="To within a minute."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    objects = TokenQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        triggers = [audited("token", ignored=["digest", "last_used_at"])]

    def __str__(self) -> str:
        return self.name

    @property
    def limits(self) -> TokenLimits:
        return TokenLimits.of(self.read_only, self.agent_ids, self.expires_at)

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    @property
    def agents(self) -> list[str] | None:
        if self.agent_ids is None:
            return None
        if hasattr(self, "agent_names"):
            return sorted(self.agent_names)
        return sorted(all_agents().filter(id__in=self.agent_ids).values_list("name", flat=True))

    @property
    def allows(self) -> str:
        if self.metrics_only:
            return "Reading the metrics"
        if (agents := self.agents) is None:
            return "Reading" if self.read_only else "Everything"
        verb = "Reading the runs of" if self.read_only else "Talking to"
        return f"{verb} {', '.join(agents) or 'no agent'}"


class SignInLink(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    class Meta:
        triggers = [
            audited(
                "sign-in link",
                subject="(SELECT username FROM accounts_user WHERE id = changed.user_id)",
                ignored=["digest"],
            )
        ]

    def __str__(self) -> str:
        return f"Sign-in link for {self.user}"
