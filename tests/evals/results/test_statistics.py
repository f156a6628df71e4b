from itertools import count
from math import comb

import pytest

from evals.models import CaseResult
from evals.results.figures import figure, signed
from evals.results.intervals import paired_interval, t_quantile
from evals.results.pairing import pair_cases
from evals.results.passing import change_between, standing_of

T_TABLE = {1: 12.706, 4: 2.776, 6: 2.447, 9: 2.262, 20: 2.086, 120: 1.980, 10**6: 1.960}


def test_quantiles_agree_with_the_printed_table():
    assert {freedom: round(t_quantile(freedom), 3) for freedom in T_TABLE} == T_TABLE


def test_intervals_agree_with_those_worked_by_hand():
    # Seven rises and a fall: a mean of 0.75 and a standard error of 0.25.
    assert paired_interval([1] * 6, 1) == pytest.approx((0.75 - 2.5706 * 0.25, 1))
    # A standard error of sqrt(2 / 11 / 12) = 0.12309, times 2.2622.
    assert paired_interval([0] * 10, 1) == pytest.approx((-0.2785, 0.2785), abs=1e-4)
    # Student's sleep data, with 4.6 and -4.6: a mean of 15.8 / 12, and a standard error of 0.67474.
    hours = [1.2, 2.4, 1.3, 1.3, 0, 1, 1.8, 0.8, 4.6, 1.4]
    assert paired_interval(hours) == pytest.approx((-0.2097, 2.8430), abs=1e-4)
    assert paired_interval([1], 1) is paired_interval([]) is None
    assert paired_interval([0.0] * 8) == (0, 0)


@pytest.mark.parametrize("unmoved", [0, 20, 1000])
def test_cases_that_moved_alike_convince_when_the_sign_test_does(unmoved):
    convincing = [n for n in range(2, 9) if paired_interval([1] * n + [0] * unmoved, 1)[0] > 0]
    assert convincing == [6, 7, 8]


@pytest.mark.parametrize("cases", [3, 6, 12, 30])
def test_the_interval_covers_the_truth_as_often_as_it_says(cases):
    outcomes = {
        (up, down): paired_interval([1] * up + [-1] * down + [0] * (cases - up - down), 1)
        for up in range(cases + 1)
        for down in range(cases + 1 - up)
    }
    for rise, fall in [(0.5, 0.5), (0.1, 0.1), (0.05, 0), (0.3, 0.05), (0.9, 0.02), (0.2, 0.6)]:
        covered = sum(
            comb(cases, up)
            * comb(cases - up, down)
            * (rise**up * fall**down * (1 - rise - fall) ** (cases - up - down))
            for (up, down), (low, high) in outcomes.items()
            if low <= rise - fall <= high
        )
        assert covered > 0.94, (rise, fall)


def scores(answer, tools=1):
    return {"answer": answer, "tools": tools, "agents": 1, "cost_usd": None}


@pytest.mark.parametrize(
    ("before", "after", "standing", "change"),
    [
        (scores(1), scores(0.79), "failed", "regressed"),
        (scores(1), scores(0.7 + 0.1), "passed", "lower"),
        (scores(1), scores(1, tools=0.9), "failed", "regressed"),
        (scores(1) | {"sources": 1}, scores(1) | {"sources": 0}, "failed", "regressed"),
        (scores(None), scores(None, tools=0), "failed", "regressed"),
        (scores(1), scores(None), "unscored", "unscored"),
        (scores(None), scores(0), "failed", "unscored"),
        (scores(0), scores(None), "unscored", "unscored"),
        (scores(1), {}, "pending", "unscored"),
        (scores(0.5), scores(0), "failed", "lower"),
        (scores(0), scores(0.5), "failed", "higher"),
        (scores(0), scores(0.9), "passed", "fixed"),
        (scores(0), scores(0), "failed", "same"),
    ],
)
def test_what_passes_and_what_regresses(before, after, standing, change):
    assert (standing_of(after), change_between(before, after)) == (standing, change)


def test_cases_are_paired_by_row_then_by_content_then_by_name():
    ids = count(1)

    def result(case_id, digest, name="", answer=1):
        made = CaseResult(id=next(ids), case_id=case_id, name=name, scores=scores(answer))
        made.digest = digest
        return made

    before = [result(1, "a"), result(2, "b"), result(None, "c"), result(None, "c")]
    before += [result(None, "d", "refund")]
    after = [result(1, "b"), result(2, "b"), result(7, "c", answer=0), result(8, "e", "refund")]
    after += [result(9, "f")]
    pairs = [(p.change, p.before and p.before.id, p.result.id) for p in pair_cases(before, after)]
    assert pairs == [
        *[("regressed", 3, 8), ("edited", 1, 6), ("edited", 5, 9)],
        *[("added", None, 10), ("removed", 4, 4), ("same", 2, 7)],
    ]


def test_figures_hide_neither_a_flaw_nor_a_small_price():
    assert [figure("answer", each) for each in (0.996, 0, 1, None)] == ["99.6%", "0%", "100%", "—"]
    assert [figure("cost_usd", each) for each in (1.23456e-5, 1234.5)] == ["$0.0000123", "$1234.50"]
    assert [signed("seconds", -1.5), signed("tools", 0.25)] == ["\N{MINUS SIGN}1.5 s", "+25 pts"]
