"""A token allows what all of its blocks allow, and only to the one that it was minted for."""

import base64
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from core.accounts.caller import Caller
from core.errors import AppError
from knowledge.catalog.definition import Catalog, SourceSpec
from knowledge.catalog.scope import Budgets, Scope
from knowledge.catalog.terms import Terms
from knowledge.catalog.tokens import attenuate, blocks_of, mint
from tests.support.queries import CATALOG

SOURCE = SourceSpec(1, "ops", "abc", 1, Catalog.model_validate(CATALOG))
GRANTED = replace(Scope.whole(SOURCE, Caller(7, "member", "member")), grant_id=3)
NOON, NIGHT = (datetime(2026, 8, 25, hour, tzinfo=UTC) for hour in (12, 23))
ODD = 'so"ho"); terms(hex:7b7d);\n\\ é'


def scope_of(token, scope=GRANTED):
    for block in blocks_of(token, scope):
        scope = block.terms.narrow(scope)
    return scope


def code_of(token, scope=GRANTED):
    with pytest.raises(AppError) as refusal:
        scope_of(token, scope)
    return refusal.value.code


def test_a_block_narrows_and_never_widens():
    root = mint(GRANTED, Terms(("inventory", "leases"), {"region": ("london", ODD)}))
    child = attenuate(root, Terms(("inventory",), {"region": (ODD,)}, Budgets(8), NOON))
    greedy = Terms(("inventory", "payroll"), {"region": (ODD, "north")}, Budgets(99), NIGHT)
    for token in (child, attenuate(child, greedy), attenuate(child, Terms())):
        scope = scope_of(token)
        assert (scope.capabilities, scope.allowed("region")) == ({"inventory"}, {ODD})
        assert (scope.budgets, scope.expiry) == (Budgets(8), NOON)
    assert scope_of(root).allowed("region") == {"london", ODD}
    assert scope_of(attenuate(root, Terms(partitions={"region": ()}))).allowed("region") == set()


def test_equal_tokens_for_two_children_share_only_their_parents_account():
    root = mint(GRANTED, Terms())
    one, other = ([b.id for b in blocks_of(attenuate(root, Terms()), GRANTED)] for _ in range(2))
    assert one[0] == other[0] and one[1] != other[1]


def test_a_token_that_was_edited_or_minted_elsewhere_is_refused(settings):
    token = attenuate(mint(GRANTED, Terms()), Terms(partitions={"region": ("south",)}))
    written = base64.urlsafe_b64decode(token)
    assert b"south" in written
    assert code_of(base64.urlsafe_b64encode(written.replace(b"south", b"north")).decode()) == (
        "scope_invalid"
    )
    settings.MASTER_KEY = bytes(32)
    assert code_of(token) == code_of("nonsense") == "scope_invalid"


@pytest.mark.parametrize(
    "other",
    [{"grant_id": 4}, {"caller": Caller(8, "x", "member")}, {"source": replace(SOURCE, key="def")}],
)
def test_it_serves_one_grant_of_one_person_on_one_source(other):
    assert code_of(mint(GRANTED, Terms()), replace(GRANTED, **other)) == "scope_revoked"


def test_a_partition_that_the_catalog_lost_allows_nothing():
    assert code_of(mint(GRANTED, Terms(partitions={"area": ("london",)}))) == "scope_outdated"
