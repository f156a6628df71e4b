"""django-axes counts wrong guesses by name, and its middleware answers 429 at the limit."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth import authenticate
from django.db import connection, transaction
from django.http import HttpRequest

from core.accounts.models import User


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
