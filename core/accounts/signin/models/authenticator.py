from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.db import models

from core.accounts.models import User, audited
from core.vault.models import forget_secret, secret_field
from core.vault.sealing import SecretRef


class AuthenticatorQuerySet(models.QuerySet["Authenticator"]):
    def guarding(self, person: User) -> Self:
        return self.filter(user=person, is_confirmed=True)


class Authenticator(models.Model):
    """A person's authenticator app. It counts once they have entered a code from it."""

    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    secret = secret_field()
    is_confirmed = models.BooleanField(default=False)
    last_step = models.BigIntegerField(default=0)  # no code from this step or earlier works again
    recovery_digests = ArrayField(models.CharField(max_length=64), default=list)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = AuthenticatorQuerySet.as_manager()

    class Meta:
        triggers = [
            audited(
                "authenticator",
                subject="(SELECT username FROM accounts_user WHERE id = changed.user_id)",
                masked=["secret_id", "recovery_digests"],
                ignored=["last_step"],
            ),
            forget_secret("secret_id", when_changed=["user_id"]),
        ]

    def __str__(self) -> str:
        return f"Authenticator of {self.user}"

    @property
    def secret_ref(self) -> SecretRef:
        return SecretRef(self.secret_id, f"authenticator secret of person {self.user_id}")
