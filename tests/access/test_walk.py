"""Each rule, as each role and as a stranger."""

import pytest

from agents.models.agent import AgentQuerySet
from agents.runs.models.memory import MemoryQuerySet
from core.accounts.caller import Caller
from core.accounts.models.owned import Owned
from tests.access.table import RULES
from tests.access.visiting import takes_tokens

pytestmark = pytest.mark.xdist_group("walk")


def require_none(faults):
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


@pytest.mark.full
@pytest.mark.parametrize("rule", RULES, ids=str)
def test_each_rule_holds_for_everyone(walk, rule):
    require_none(walk(rule).faults())


def test_a_stranger_is_kept_out_everywhere(walk):
    require_none([fault for rule in RULES for fault in walk(rule).faults_in_refusing("stranger")])


def test_an_author_is_kept_out_of_what_is_not_theirs_in_the_api(walk):
    walks = map(walk, filter(takes_tokens, RULES))
    require_none([fault for each in walks for fault in each.faults_in_refusing("author")])


def everything(rows, caller):
    return rows


def nothing(*_):
    pass


@pytest.mark.parametrize(
    ("guarded", "guard", "stand_in", "route", "fault"),
    [
        (MemoryQuerySet, "visible_to", everything, "GET /api/v1/memories", "shown personalmark"),
        (AgentQuerySet, "visible_to", everything, "GET /api/v1/agents/{agent}/document", "no row"),
        (Owned, "require_editor", nothing, "GET /api/v1/agents/{agent}/document", "answered 200"),
        (Caller, "require_admin", nothing, "PATCH /api/v1/retention", "answered 200"),
    ],
    ids=["a list", "existence", "editors", "admins"],
)
def test_the_walk_notices_a_guard_that_is_gone(
    walk, monkeypatch, guarded, guard, stand_in, route, fault
):
    (rule,) = (rule for rule in RULES if str(rule) == route)
    monkeypatch.setattr(guarded, guard, stand_in)
    assert fault in " ".join(walk(rule).faults())
