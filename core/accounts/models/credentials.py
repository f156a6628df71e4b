"""Tokens and sign-in links. Only their digests are stored."""

import hashlib
from typing import Self

from django.db import models

from core.accounts.caller import Caller
from core.accounts.models.audit import audited
from core.accounts.models.people import User


def digest_of(secret: str) -> str:
    # These are 256 random bits, so a slow hash would add nothing but time to each request.
    return hashlib.sha256(secret.encode()).hexdigest()


class TokenQuerySet(models.QuerySet["Token"]):
    def visible_to(self, caller: Caller) -> Self:
        return self if caller.is_admin else self.filter(user_id=caller.user_id)


class Token(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens", verbose_name="person")
    name = models.CharField(max_length=100, help_text="What it is for.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    prefix = models.CharField("starts with", max_length=8, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = TokenQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        triggers = [audited("token", ignored=["digest"])]

    def __str__(self) -> str:
        return self.name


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
