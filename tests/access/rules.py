"""The words in which the table says who may do what."""

import re
from dataclasses import dataclass, field, replace
from enum import Enum

PLACEHOLDER = re.compile(r"\{(\w+)\}")
PEOPLE = ("member", "author", "owner", "admin")


class Outcome(Enum):
    YES = "gets through"
    DENIED = "is refused"
    HIDDEN = "is answered as if the row did not exist"
    MISSING = "finds nothing there"
    TAKEN = "is refused, though a name that nobody had would have made a row"


YES, DENIED, HIDDEN, MISSING, TAKEN = Outcome


@dataclass(frozen=True)
class Who:
    """What each person meets. `shared` is for a member or an author who was let see the row."""

    member: Outcome
    author: Outcome
    owner: Outcome
    admin: Outcome
    shared: Outcome | None = None
    stranger: Outcome = DENIED


# fmt: off
#                      member  author  owner   admin
ANYONE           = Who(YES,    YES,    YES,    YES,    stranger=YES)
SIGNED_IN        = Who(YES,    YES,    YES,    YES)
STAFF            = Who(DENIED, YES,    YES,    YES)
ADMINS           = Who(DENIED, DENIED, DENIED, YES)
NOBODY           = Who(DENIED, DENIED, DENIED, DENIED)
NO_SUCH_ROUTE    = Who(MISSING, MISSING, MISSING, MISSING)
# Of a row that staff see, and one that only admins do.
STAFF_SEE        = Who(HIDDEN, YES,    YES,    YES)
ADMINS_CHANGE    = Who(HIDDEN, DENIED, DENIED, YES)
ADMINS_SEE       = Who(HIDDEN, HIDDEN, HIDDEN, YES)
# Of a row of the owner's.
USERS            = Who(HIDDEN, HIDDEN, YES,    YES,    shared=YES)
EDITORS          = Who(HIDDEN, HIDDEN, YES,    YES,    shared=DENIED)
EDITORS_BY_NAME  = Who(DENIED, TAKEN,  YES,    YES,    shared=DENIED)
DRAFT_USERS      = Who(HIDDEN, HIDDEN, YES,    YES,    shared=MISSING)
OWNER_AND_ADMINS = Who(HIDDEN, HIDDEN, YES,    YES)
OWNER_ALONE      = Who(HIDDEN, HIDDEN, YES,    HIDDEN)
OWNERS_OWN       = Who(HIDDEN, HIDDEN, YES,    MISSING)  # an admin would find their own
NOT_EVEN_OWNER   = Who(HIDDEN, HIDDEN, DENIED, YES,    shared=DENIED)
NEVER_CHANGED    = Who(HIDDEN, HIDDEN, DENIED, DENIED)
NOT_THERE        = Who(HIDDEN, HIDDEN, HIDDEN, HIDDEN)
# Of a row of the member's, from a turn with an agent that the owner edits.
MEMBER_ALONE     = Who(YES,    HIDDEN, HIDDEN, HIDDEN)
RUN_READERS      = Who(YES,    HIDDEN, YES,    YES)
RUN_EDITORS      = Who(DENIED, HIDDEN, YES,    YES)
# fmt: on


@dataclass(frozen=True)
class File:
    name: str
    content: str


@dataclass(frozen=True)
class Rule:
    """`{name}` stands for a row of the scene. The first one in the request is the one at stake."""

    verb: str
    target: str
    who: Who
    body: object = None
    headers: dict = field(default_factory=dict)
    form: str | None = None  # the page whose form is sent, with `body` typed into it
    reads: bool = False  # though it is no GET, so a read-only token may too
    stops_at: str = ""  # words of the obstacle that those who may then meet, past every guard
    reveals: str = ""  # a mark that it shows, by design, to all who get through

    def __str__(self):
        return f"{self.verb} {self.target}"

    @property
    def route(self):
        return self.verb, PLACEHOLDER.sub("{}", re.sub(r"\?[^#]*", "", self.target))

    @property
    def at_stake(self):
        found = PLACEHOLDER.search(f"{self.target} {self.headers} {self.body}")
        return found and found[1]

    @property
    def is_list_action(self):
        return self.target.startswith("/admin/") and "#" in self.target

    @property
    def is_reading(self):
        return self.verb == "GET" or self.reads


def rule(request, who, body=None, **details):
    """One for each verb in `request`, such as "PUT PATCH /skills/{skill}"."""
    *verbs, target = request.split(" ")
    return [
        Rule(verb, target, who, body if _has_body(verb, body) else None, **details)
        for verb in verbs
    ]


def _has_body(verb, body):
    return verb != "GET" and not (verb == "DELETE" and "file" in (body or ()))


def table(*rules, under=""):
    return [replace(each, target=under + each.target) for group in rules for each in group]
