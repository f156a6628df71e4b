"""Links that sign a person in once."""

import secrets
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from core.accounts.caller import Caller
from core.accounts.models import SignInLink, User
from core.accounts.models.credentials import digest_of
from core.errors import Conflict
from core.writes import configuring

SIGN_IN_LINK_LIFETIME = timedelta(hours=24)


def create_sign_in_link(user: User, caller: Caller | None = None) -> str:
    """A path that signs `user` in once. With no caller, it is for the operator's terminal."""
    if caller:
        caller.require_admin("make sign-in links")
        caller.require_lasting("make sign-in links")
    if user.is_service_account:
        raise Conflict(f"{user} is a service account, which never signs in. Make it a token.")
    secret = secrets.token_urlsafe(32)
    expires_at = timezone.now() + SIGN_IN_LINK_LIFETIME
    with configuring(caller):
        SignInLink.objects.filter(user=user).delete()
        SignInLink.objects.create(user=user, digest=digest_of(secret), expires_at=expires_at)
    return reverse("sign-in-link", args=[secret])


def redeem_sign_in_link(secret: str) -> User | None:
    link = SignInLink.objects.filter(
        digest=digest_of(secret), expires_at__gt=timezone.now(), user__is_active=True
    ).first()
    if link is None:
        return None
    with configuring(link.user.caller):
        deleted, _ = link.delete()
    return link.user if deleted else None
