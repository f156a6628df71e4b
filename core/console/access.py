from typing import cast

from django.http import HttpRequest

from core.accounts.caller import Caller
from core.accounts.models import User


def person_of(request: HttpRequest) -> User:
    """For views that only someone who is signed in can reach."""
    return cast(User, request.user)


def caller_of(request: HttpRequest) -> Caller:
    return person_of(request).caller
