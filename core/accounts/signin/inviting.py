"""Inviting a whole team at once: accounts for those who have none, and a link for each."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.accounts import services
from core.accounts.caller import Caller
from core.accounts.models import Organization, User
from core.accounts.signin import links
from core.errors import AppError, Invalid
from core.writes import configuring

MAX_PEOPLE = 100
MAX_ENTRY_LENGTH = 500


@dataclass(frozen=True, slots=True)
class Invitee:
    person: User
    is_new: bool
    link: links.IssuedLink | None  # None for someone who already has a way in


def invite_people(
    caller: Caller, people: Sequence[str], role: str, organization: str = ""
) -> list[Invitee]:
    """All or nobody. Those who have an account keep their role, and join the organization too."""
    links.require_issuer(caller)
    if not 0 < len(people) <= MAX_PEOPLE:
        raise Invalid(f"Name from 1 to {MAX_PEOPLE} people.", field="people")
    is_new: dict[User, bool] = {}
    with configuring(caller):
        joined = [_organization_named(caller, organization)] if organization else []
        for entry in people:
            try:
                person = _person_in(entry, role)
                was_added = person.pk is None
                if was_added:
                    services.save_user(caller, person)
                links.require_can_sign_in(person)
            except AppError as error:
                problem = f"“{entry[:80]}”: {error.reason} Nobody has been invited."
                raise Invalid(problem, field="people") from error
            person.organizations.add(*joined)
            is_new.setdefault(person, was_added)
    outside = [each for each in is_new if not (each.last_login or each.has_usable_password())]
    issued = dict(zip(outside, links.issue_links(caller, outside, links.INVITATION), strict=True))
    return [Invitee(person, new, issued.get(person)) for person, new in is_new.items()]


def _organization_named(caller: Caller, name: str) -> Organization:
    alike = Organization.objects.filter(name__iexact=name)
    if found := alike.filter(name=name).first() or alike.first():
        return found
    try:
        services.save_organization(caller, added := Organization(name=name))
    except Invalid as error:
        raise Invalid(error.reason, field="organization") from error
    return added


def _person_in(entry: str, role: str) -> User:
    """From a username, or an address with or without a name before it. Unsaved if they are new."""
    words = entry.replace("<", " ").replace(",", " ").strip(">; \t").split()
    if len(entry) > MAX_ENTRY_LENGTH or not words or entry.count("@") > 1:
        raise Invalid("Write one person on each line.")
    *names, last = words
    if "@" not in last:
        if names:
            raise Invalid("End the line with their e-mail address, or write a username alone.")
        return _only(username__iexact=last) or User(username=last, role=role)
    if known := _only(email__iexact=last):
        return known
    if namesake := _only(username__iexact=last):
        # At some identity providers people choose their own username, which proves nothing.
        if namesake.email:
            raise Invalid("That is only the username of someone with another address.")
        return namesake
    username = services.free_username(last.partition("@")[0].lower())
    return User(username=username, full_name=" ".join(names).strip('"'), email=last, role=role)


def _only(**lookup: str) -> User | None:
    found = list(User.objects.filter(**lookup)[:2])
    if len(found) > 1:
        raise Invalid("Several accounts match. Use the page of the one that you mean.")
    return found[0] if found else None
