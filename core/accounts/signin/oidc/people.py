"""Finds or makes the person whom a provider vouches for, and gives them what their groups do."""

from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from core.accounts.caller import Caller
from core.accounts.models import Organization, Role, User
from core.accounts.services import free_username, save_user
from core.accounts.signin.models import GroupMapping, Identity, IdentityProvider
from core.errors import Forbidden
from core.text import storable
from core.writes import configuring


@dataclass(frozen=True, slots=True)
class Claims:
    sent: dict[str, Any]

    def text(self, name: str) -> str:
        value = self.sent.get(name)
        return storable(value).strip() if isinstance(value, str) else ""

    @property
    def email(self) -> str:
        """Empty unless the provider says that it is verified."""
        try:
            validate_email(email := self.text("email"))
        except ValidationError:
            return ""
        is_verified = self.sent.get("email_verified") in (True, "true")
        return email if is_verified and len(email) <= 254 else ""

    def groups(self, claim: str) -> set[str]:
        """Providers leave the claim out for someone in no group, so absent means none."""
        value: Any = self.sent
        for key in [claim] if claim in self.sent else claim.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        listed = value if isinstance(value, list) else [value]
        return {str(group) for group in listed if isinstance(group, str | int)}


def person_for(provider: IdentityProvider, claims: Claims) -> User:
    # The audit log credits the provider, which an admin has trusted with this.
    actor = Caller(0, f"identity provider {provider}", Role.ADMIN)
    key = {"provider": provider, "issuer": claims.sent["iss"], "subject": claims.sent["sub"]}
    with configuring(actor):
        mappings, groups = list(provider.mappings.all()), claims.groups(provider.groups_claim)
        matched = [mapping for mapping in mappings if mapping.group in groups]
        is_welcome = bool(matched) or not provider.require_group
        identity = Identity.objects.filter(**key).first()
        if is_welcome and not identity:
            identity = Identity(user=_matched(provider, claims) or _newcomer(claims), **key)
        if identity:  # even one who is turned away, so that their tokens lose what they have lost
            _follow(actor, identity, claims, mappings, matched)
    if not (identity and is_welcome):
        raise Forbidden(
            f"You are in no group at {provider.title} that may sign in here."
            " Ask an admin for access."
        )
    if not identity.user.is_active:
        raise Forbidden("Your account here is deactivated. An admin can make it active again.")
    return identity.user


def _matched(provider: IdentityProvider, claims: Claims) -> User | None:
    if not claims.email or not (holders := list(User.objects.filter(email__iexact=claims.email))):
        return None
    is_taken = holders[0].identities.filter(issuer=claims.sent["iss"]).exists()
    if not provider.match_by_email or len(holders) > 1 or is_taken:
        raise Forbidden(
            f"An account here has your address, and is not tied to {provider.title}."
            " Sign in to it another way, or ask an admin."
        )
    return holders[0]


def _newcomer(claims: Claims) -> User:
    wanted = claims.text("preferred_username") or claims.text("email").partition("@")[0]
    return User(username=free_username(wanted))


def _follow(
    actor: Caller,
    identity: Identity,
    claims: Claims,
    mappings: list[GroupMapping],
    matched: list[GroupMapping],
) -> None:
    person = identity.user
    person.full_name = claims.text("name")[:150] or person.full_name
    person.email = claims.email or person.email

    role = next((role for role in Role.values if role in {each.role for each in matched}), "")
    maps_roles = identity.given_role or any(mapping.role for mapping in mappings)
    if maps_roles and not _is_last_admin(person):
        person.role = role or Role.MEMBER

    given = {mapping.organization_id for mapping in matched if mapping.organization_id}
    governed = {mapping.organization_id for mapping in mappings}
    held = set(person.organizations.values_list("id", flat=True)) if person.pk else set()
    kept = held - governed - set(identity.given_organization_ids)
    save_user(actor, person, organizations=Organization.objects.filter(id__in=kept | given))

    identity.given_role, identity.given_organization_ids = role, sorted(given)
    identity.save()


def _is_last_admin(person: User) -> bool:
    admins = User.objects.filter(role=Role.ADMIN, is_active=True, is_service_account=False)
    return list(admins[:2]) == [person]
