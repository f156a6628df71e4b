"""django-axes counts wrong guesses by name, and its middleware answers 429 at the limit."""

from collections.abc import Iterator
from contextlib import contextmanager

from axes.handlers.proxy import AxesProxyHandler
from django.contrib.auth import authenticate, user_login_failed
from django.db import connection, transaction
from django.http import HttpRequest

from core.accounts.models import User
from core.accounts.signin import two_step


@contextmanager
def one_guess_at_a_time(name: str) -> Iterator[None]:
    """Or guesses that are sent together would all be judged before the first was counted."""
    with transaction.atomic():
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [f"guess {name}"])
        yield


def person_with_password(request: HttpRequest, username: str, password: str) -> User | None:
    with one_guess_at_a_time(username):
        return authenticate(request, username=username, password=password)


def is_good_code(request: HttpRequest, person: User, code: str) -> bool:
    """Codes have a count of their own, which a right password does not clear."""
    # Forms strip the space, so nobody can add to this count by typing its name as a username.
    name = f" code of person {person.id}"
    credentials = {"username": name}
    with one_guess_at_a_time(name):
        if AxesProxyHandler.is_allowed(request, credentials) and two_step.use_code(person, code):
            AxesProxyHandler.reset_attempts(username=name)
            return True
        user_login_failed.send(__name__, credentials=credentials, request=request)
        return False
