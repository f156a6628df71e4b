"""Where every way of signing in ends."""

from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from core.accounts.models import User

# A link is how someone who has forgotten their password gets in, so they need not give it.
CAME_BY_LINK = "came_by_link"


def admit(
    request: HttpRequest, person: User, next_url: str = "", *, by_link: bool = False
) -> HttpResponse:
    """For a person who has shown who they are. `next_url` must already be known to be ours."""
    login(request, person, "django.contrib.auth.backends.ModelBackend")
    request.session[CAME_BY_LINK] = by_link
    return redirect(next_url or "home")
