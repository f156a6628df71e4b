from django.db import models

from core.accounts.models import User, audited
from core.accounts.models.credentials import digest_of


def standing_of(person: User) -> str:
    return digest_of(f"{person.password} {person.email} {person.session_generation}")


class PasswordLink(models.Model):
    """Lets its holder choose a person's password: an invitation, or a reset."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    # A new password or address, or deactivation, by whatever door, ends the link.
    standing = models.CharField(max_length=64)
    expires_at = models.DateTimeField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        triggers = [
            audited(
                "password link",
                subject="(SELECT username FROM accounts_user WHERE id = changed.user_id)",
                ignored=["digest", "standing"],
            )
        ]

    def __str__(self) -> str:
        return f"Password link for {self.user}"
