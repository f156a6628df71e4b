"""People and organizations."""

import re
from collections.abc import Iterable
from itertools import count
from unicodedata import normalize

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from core.accounts.caller import Caller
from core.accounts.leaving import end_access, hand_over
from core.accounts.models import Organization, Role, User
from core.errors import Conflict, Invalid
from core.writes import configuring, delete_unused, save_valid


def save_organization(caller: Caller, organization: Organization) -> None:
    caller.require_admin("change organizations")
    with configuring(caller):
        save_valid(organization)


def delete_organization(caller: Caller, organization: Organization) -> None:
    caller.require_admin("delete organizations")
    with configuring(caller):
        delete_unused(organization)


def save_user(
    caller: Caller,
    user: User,
    *,
    organizations: Iterable[Organization] | None = None,
    new_password: str | None = None,
) -> None:
    caller.require_admin("change people")
    if new_password:
        caller.require_lasting("set passwords")
        _set_password(user, new_password)
    elif not user.password:
        user.set_unusable_password()
    with configuring(caller):
        stored = User.objects.filter(id=user.id).first() if user.id else None
        if stored and stored.is_service_account != user.is_service_account:
            raise Invalid("This is chosen when an account is added.", field="is_service_account")
        save_valid(user)
        if organizations is not None:
            user.organizations.set(organizations)
        _require_an_admin()
        if stored and stored.is_active and not user.is_active:
            end_access(user)


def see_off(caller: Caller, person: User, heir: User) -> dict[str, int]:
    """Hands over and then deactivates, in which order their schedules never stop."""
    with configuring(caller):
        moved = hand_over(caller, person, heir)
        person.refresh_from_db()
        person.is_active = False
        save_user(caller, person)
    return moved


def free_username(wanted: str) -> str:
    """As near to `wanted` as a username can be, with a number added if that is taken."""
    stem = re.sub(r"[^\w.@+-]+", "-", normalize("NFKC", wanted))[:140].strip(".-") or "person"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if not User.objects.filter(username__iexact=name))


def delete_user(caller: Caller, user: User) -> None:
    caller.require_admin("delete people")
    with configuring(caller):
        delete_unused(user)
        _require_an_admin()


def change_own_password(user: User, password: str) -> None:
    _set_password(user, password)
    with configuring(user.caller):
        user.save(update_fields=["password"])


def change_own_profile(user: User, *, full_name: str, timezone: str, locale: str) -> None:
    with configuring(user.caller):
        user.refresh_from_db()  # an admin may have changed the rest meanwhile
        user.full_name, user.timezone, user.locale = full_name, timezone, locale
        save_valid(user)


def ensure_first_admin() -> User | None:
    """Makes `admin` on an empty install. Returns that person, unless removed or deactivated."""
    with configuring(None):
        if not User.objects.exists():
            user = User(username="admin", role=Role.ADMIN)
            user.set_unusable_password()
            user.save()
    return User.objects.filter(username="admin", is_active=True).first()


def _set_password(user: User, password: str) -> None:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages), field="password") from error
    user.set_password(password)


def _require_an_admin() -> None:
    if not User.objects.filter(role=Role.ADMIN, is_active=True, is_service_account=False).exists():
        raise Conflict("That would leave no active admin. Make another first.", code="last_admin")
