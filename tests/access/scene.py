"""The cast of the walk, their credentials, and the marks by which a leak is known."""

import re
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from core.accounts.models import Token
from tests.access.rules import PLACEHOLDER
from tests.access.visiting import Credentials
from tests.support.cast import Person

# The names and the words of rows carry one of these. Who may be shown each:
MARKS = {
    "sealedmark": set(),
    "personalmark": {"owner"},
    "adminmark": {"admin"},
    "ownedmark": {"owner", "admin"},
    "membermark": {"member", "owner", "admin"},
    "staffmark": {"author", "owner", "admin"},
}


class Scene:
    """`owner` is an author who owns nearly every row, and `author` is one from elsewhere."""

    def __init__(self):
        self.member = Person("member", "member", "crew")
        self.author = Person("author", "author", "elsewhere")
        self.owner = Person("owner", "author", "crew", "ownedmark-team")
        self.admin = Person("admin", "admin")
        self.rows = {}  # what each placeholder stands for
        self.shared = {}  # for some, a row of the same kind, and those who were let see it
        self.tokens, self.sessions, self.limited_tokens = {}, {}, {}

    def hand_out_credentials(self):
        for name in ("member", "author", "owner", "admin"):
            person = getattr(self, name)
            self.tokens[name] = Credentials(token=person.token)
            session = person.browser.cookies[settings.SESSION_COOKIE_NAME].value
            self.sessions[name] = Credentials(session=session)
            self.limited_tokens[name] = [
                Credentials(person.api("POST", "/tokens", {"name": "limited", **limit})["token"])
                for limit in ({"read_only": True}, {"agents": person.listed("/agents")})
            ]
        # So that using one writes nothing.
        Token.objects.update(last_used_at=timezone.now() + timedelta(days=1))

    def fill(self, value, instead=None):
        rows = self.rows | (instead or {})
        match value:
            case str() if whole := PLACEHOLDER.fullmatch(value):
                return rows[whole[1]]
            case str():
                return PLACEHOLDER.sub(lambda found: str(rows[found[1]]), value)
            case list():
                return [self.fill(each, instead) for each in value]
            case dict():
                return {key: self.fill(each, instead) for key, each in value.items()}
        return value

    def missing(self, key):
        """A value of the same shape, which no row has."""
        real = self.rows[key]
        if isinstance(real, int):
            return 987_654_321
        if _is_uuid(real):
            return "00000000-0000-4000-8000-000000000000"
        return real[:-6] + "nosuch"

    def leaks(self, text, person, besides):
        """Each word with a mark that is not for `person`, unless they sent it themselves."""
        forbidden = "|".join(mark for mark, readers in MARKS.items() if person not in readers)
        words = set(re.findall(rf"(?:{forbidden})[\w-]*", text.lower()))
        return sorted(word for word in words if not _is_among(word, besides.lower()))


def _is_among(word, sent):
    """A bare mark stands for every word that has it."""
    bare = MARKS.keys() & set(re.findall(r"[\w-]+", sent))
    return word in sent or word.startswith(tuple(bare))


def _is_uuid(text):
    try:
        return bool(UUID(text))
    except ValueError:
        return False
