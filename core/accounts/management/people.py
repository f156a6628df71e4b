from django.core.management.base import CommandError

from core.accounts.models import User


def active_user(username: str) -> User:
    try:
        return User.objects.get(username=username, is_active=True)
    except User.DoesNotExist:
        raise CommandError(f"There is no active person named “{username}”.") from None
