"""Each check of the chaos run passes on good evidence, and fails on what it is there to catch."""

from collections import Counter

import pytest

from bench.chaos import checks
from bench.chaos.checks import CHECKS, GOING_ON
from bench.chaos.evidence import Answer, Evidence, Footprint, Indexed
from bench.chaos.faults import FAULTS, LONG_IN_DECK, LONG_SECONDS, plan
from bench.chaos.ledger import Blow, Ledger, Phase
from bench.chaos.workloads import WORKLOADS


def add(evidence, kind, id, *, went_well=True, **known):
    piece = evidence.ledger.begin(kind)
    vars(piece).update(id=id, **known)
    evidence.went_well[id] = went_well
    if kind == "upload":
        evidence.indexed[id] = Indexed(1, 3, 1, 3, 3)
    return piece


@pytest.fixture
def evidence():
    size = {"web": Footprint(200, 10, 20)}
    good = Evidence(Ledger(Phase.FAULTS), Counter(bolts=1), before=size, after={**size})
    good.ledger.blows += [Blow(fault, 1) for fault in FAULTS]
    for kind in WORKLOADS:
        add(good, kind, f"{kind} 1")
        add(good, kind, f"{kind} 2", orders=["bolts"] if kind == "tool call" else [])
    good.ledger.phase = Phase.AFTER
    add(good, "WebSocket", "told", expected="All of it.", answer="All of it.")
    good.answers["told"] = Answer("succeeded", "All of it.", ["All of it."])
    add(good, "background run", "later", expected_later="Done.")
    good.answers["later"] = Answer("succeeded", "Done.", ["Done."])
    good.heard_of.add("")  # the conversation of each piece that names none
    add(good, GOING_ON, "next", conversation="talk")
    good.conversations.append("talk")
    return good


def stored_as(*answer):
    return lambda e: e.answers.update(told=Answer(*answer))


def indexed_as(*counts):
    return lambda e: e.indexed.update({"upload 1": Indexed(*counts)})


def grown_to(*size):
    return lambda e: e.after.update(web=Footprint(*size))


def half_an_answer(evidence):
    add(evidence, "WebSocket", "half", expected="All of it.", answer="All")
    evidence.answers["half"] = Answer("succeeded", "All", ["All"])


def accepted_and_lost(evidence):
    evidence.ledger.phase = Phase.FAULTS
    evidence.ledger.begin("workflow").id = "lost"


def mostly_failing(evidence):
    evidence.ledger.phase = Phase.FAULTS
    for n in range(7):
        add(evidence, "eval", str(n), went_well=False)


DAMAGE = {
    checks.answers_are_stored: [
        lambda e: e.answers.pop("told"),
        stored_as("interrupted", "All of it.", ["All of it."]),
        stored_as("succeeded", "All of", ["All of it."]),
        stored_as("succeeded", "All of it.", []),
        stored_as("succeeded", "All of it.", ["All of it."] * 2),
        half_an_answer,
    ],
    checks.later_answers_are_stored: [
        lambda e: e.answers.update(later=Answer("succeeded", "Done.", ["Done."] * 2)),
        lambda e: e.answers.update(later=Answer("succeeded", "Do", ["Do"])),
    ],
    checks.uploads_are_indexed_once: [
        lambda e: e.indexed.clear(),
        indexed_as(2, 3, 1, 3, 3),
        indexed_as(1, 6, 2, 6, 6),
        indexed_as(1, 2, 0, 2, 2),
        indexed_as(1, 3, 1, 2, 3),
        indexed_as(1, 3, 1, 3, 0),
    ],
    checks.no_effect_is_repeated: [
        lambda e: e.orders.update(["bolts"]),
        lambda e: e.orders.update(["forbidden-nuts"]),
    ],
    checks.nothing_hangs: [
        lambda e: e.hanging.append("reservation 7"),
        accepted_and_lost,
    ],
    checks.conversations_go_on: [
        lambda e: e.went_well.update(next=False),
        lambda e: e.conversations.append("untried"),
    ],
    checks.nothing_leaks: [
        grown_to(300, 10, 20),
        grown_to(200, 30, 20),
        grown_to(200, 10, 60),
    ],
    checks.nothing_dies: [lambda e: e.after.clear(), lambda e: e.deaths.append("indexer")],
    checks.spared_processes_work: [
        lambda e: add(e, "workflow", "late", went_well=False),
        lambda e: add(e, "WebSocket", "untold", expected="All of it."),
    ],
    checks.nobody_is_blamed: [lambda e: e.blamed.append("trial 3")],
    checks.nothing_fails_in_silence: [lambda e: e.is_noted.update(told=False)],
    checks.an_open_tab_still_hears: [lambda e: add(e, "WebSocket", "new", conversation="unheard")],
    checks.work_was_done: [
        lambda e: e.went_well.update({"approval 1": False}),
        lambda e: e.orders.clear(),
        mostly_failing,
    ],
    checks.faults_landed: [lambda e: e.ledger.blows.extend([Blow("flush Redis", 0)] * 2)],
}


def failing(evidence):
    return [check for check in CHECKS.values() if list(check(evidence))]


def test_good_evidence_passes_and_every_check_is_tried_on_bad(evidence):
    assert failing(evidence) == []
    assert set(DAMAGE) == set(CHECKS.values())


@pytest.mark.parametrize(
    ("check", "damage"), [(check, damage) for check in DAMAGE for damage in DAMAGE[check]]
)
def test_damage_fails_its_own_check_and_no_other(evidence, check, damage):
    damage(evidence)
    assert failing(evidence) == [check]


def test_a_seed_fixes_the_faults_and_each_kind_gets_its_share():
    assert plan(1, 100) == plan(1, 100) != plan(2, 100)
    assert Counter(each.fault for each in plan(1, 100)) == dict.fromkeys(FAULTS, 10)
    long = [each.fault for each in plan(1, 100) if each.lasts_seconds == LONG_SECONDS]
    assert long == list(LONG_IN_DECK)
