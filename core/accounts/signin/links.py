"""Invitations and password resets. Each is a link at which a person chooses a password."""

import secrets
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Q, QuerySet
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from core.accounts.caller import Caller
from core.accounts.models import User
from core.accounts.models.credentials import digest_of
from core.accounts.services import change_own_password
from core.accounts.signin.models.links import PasswordLink, standing_of
from core.errors import Conflict, NotFound
from core.notices import mail
from core.writes import configuring

PAUSE_BETWEEN_MAILS = timedelta(minutes=5)


@dataclass(frozen=True, slots=True)
class Occasion:
    subject: str
    template: str
    lifetime: timedelta


INVITATION = Occasion("You are invited to agentconsole", "signin/invitation.txt", timedelta(days=7))
RESET = Occasion("Choose a new password", "signin/reset.txt", timedelta(days=1))
FORGOTTEN = Occasion(RESET.subject, RESET.template, timedelta(hours=1))


@dataclass(frozen=True, slots=True)
class IssuedLink:
    path: str
    expires_at: datetime
    mail_problem: str  # empty if it was mailed


def mail_obstacle() -> str:
    if not mail.is_set_up():
        return "Mail is not set up here: that takes the setting AGENTCONSOLE_SMTP_URL."
    return "" if settings.PUBLIC_URL else "A link in a mail needs the setting AGENTCONSOLE_URL."


def require_issuer(caller: Caller) -> None:
    caller.require_admin("invite people and reset passwords")
    caller.require_lasting("invite people and reset passwords")


def require_can_sign_in(person: User) -> None:
    if person.is_service_account:
        raise Conflict(
            f"{person} is a service account, which never signs in. Give it a token instead."
        )
    if not person.is_active:
        raise Conflict(f"{person} is deactivated, so no link would work. Make them active first.")


def issue_link(caller: Caller, person: User, occasion: Occasion) -> IssuedLink:
    return issue_links(caller, [person], occasion)[0]


def issue_links(caller: Caller, people: Sequence[User], occasion: Occasion) -> list[IssuedLink]:
    """Replaces their earlier links, and mails each if it can. Never call this in a transaction."""
    require_issuer(caller)
    for person in people:
        require_can_sign_in(person)
    with configuring(caller):
        PasswordLink.objects.filter(user__in=people).delete()
        made = [_create(person, occasion) for person in people]
    issued, obstacle = [], mail_obstacle()
    for link, path in made:
        problem = obstacle or ("" if link.user.email else f"{link.user} has no e-mail address.")
        if not problem:
            try:
                _mail(link, path, occasion)
            except mail.Unreachable as error:  # or each of the rest would wait as long
                problem = obstacle = error.message
            except mail.Unmailed as error:
                problem = error.message
        issued.append(IssuedLink(path, link.expires_at, problem))
    return issued


def people_to_remind(name: str) -> QuerySet[User]:
    """By username or address. Those who were sent a link a moment ago are left out."""
    recent = PasswordLink.objects.filter(created_at__gt=timezone.now() - PAUSE_BETWEEN_MAILS)
    return (
        User.objects.filter(Q(username=name) | Q(email__iexact=name), is_active=True)
        .filter(identities=None)  # or someone whom their provider had dropped could get back in
        .exclude(email="")
        .exclude(id__in=recent.values("user_id"))
    )


def remind(person: User) -> None:
    """Anyone can ask for this, so it leaves earlier links alone."""
    with configuring(None):
        link, path = _create(person, FORGOTTEN)
    try:
        _mail(link, path, FORGOTTEN)
    except mail.Unmailed:
        link.delete()
        raise


def holder_of(secret: str) -> User:
    link = PasswordLink.objects.filter(
        digest=digest_of(secret), expires_at__gt=timezone.now(), user__is_active=True
    ).first()
    if link is None or link.standing != standing_of(link.user):
        raise NotFound("This link is used or has expired.")
    return link.user


def choose_password(secret: str, password: str) -> User:
    with configuring(holder_of(secret).caller):
        person = holder_of(secret)  # again, now that nobody else can be using it
        change_own_password(person, password)
        PasswordLink.objects.filter(user=person).delete()
    return person


def _create(person: User, occasion: Occasion) -> tuple[PasswordLink, str]:
    secret = secrets.token_urlsafe(32)
    link = PasswordLink.objects.create(
        user=person,
        digest=digest_of(secret),
        standing=standing_of(person),
        expires_at=timezone.now() + occasion.lifetime,
    )
    return link, reverse("password-link", args=[secret])


def _mail(link: PasswordLink, path: str, occasion: Occasion) -> None:
    body = render_to_string(occasion.template, {"link": link, "url": settings.PUBLIC_URL + path})
    mail.send_text(link.user.email, occasion.subject, body, uuid.uuid4().hex)
