"""Where every way of signing in ends, so that none can skip the second step."""

import time

from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from core.accounts.models import User
from core.accounts.signin import two_step
from core.accounts.signin.models import IdentityProvider
from core.console.access import person_of

# A link is how someone who has forgotten their password gets in, so they need not give it.
CAME_BY_LINK = "came_by_link"

_AWAITED = "awaiting_code"
_PATIENCE_SECONDS = 600


def admit(
    request: HttpRequest, person: User, next_url: str = "", *, by_link: bool = False
) -> HttpResponse:
    """For a person who has shown who they are. `next_url` must already be known to be ours."""
    if not two_step.is_on(person):
        return _sign_in(request, person, next_url, by_link)
    request.session.cycle_key()
    request.session[_AWAITED] = {
        "id": person.id,
        "password": person.get_session_auth_hash(),
        "until": time.time() + _PATIENCE_SECONDS,
        "next_url": next_url,
        "by_link": by_link,
    }
    return redirect("sign-in-code")


def awaited_person(request: HttpRequest) -> User | None:
    """Whoever has only a code left to give."""
    awaited = request.session.get(_AWAITED)
    if not awaited or awaited["until"] < time.time():
        return None
    person = User.objects.filter(id=awaited["id"], is_active=True).first()
    return person if person and person.get_session_auth_hash() == awaited["password"] else None


def admit_awaited(request: HttpRequest, person: User) -> HttpResponse:
    awaited = request.session.pop(_AWAITED)
    return _sign_in(request, person, awaited["next_url"], awaited["by_link"])


def knows_password(request: HttpRequest) -> bool:
    """Whether the person who is signed in can be asked for theirs."""
    return person_of(request).has_usable_password() and not request.session.get(CAME_BY_LINK)


def only_provider_of(person: User) -> IdentityProvider | None:
    """Such a person may not set a password, which would outlast their place at the provider."""
    if person.has_usable_password():
        return None
    return IdentityProvider.objects.filter(identities__user=person).first()


def _sign_in(request: HttpRequest, person: User, next_url: str, by_link: bool) -> HttpResponse:
    login(request, person, "django.contrib.auth.backends.ModelBackend")
    request.session[CAME_BY_LINK] = by_link
    return redirect(next_url or "home")
