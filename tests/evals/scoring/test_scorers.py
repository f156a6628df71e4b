from decimal import Decimal

import pytest

from core.errors import Invalid
from evals.scoring import checks, judge
from evals.scoring.outcome import Outcome
from evals.scoring.reference import numbers_in
from evals.scoring.scorers import score
from evals.scoring.summary import combine_repeats, summarize, summarize_cases
from evals.shapes import Expected, Verdict


def scores(expected, **outcome):
    verdicts = score(Expected(**expected), Outcome(**outcome))
    return {name: verdict.score for name, verdict in verdicts.items()}


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("1,000 or 1000.0 or 1\u202f000 or 1'000", "1000"),
        ("$5, 37. And 50%!", "5 37 50"),
        ("-3, \u22124, -$5, $-6 and (-7)", "-3 -4 -5 -6 -7"),
        ("A-114 in 3-5 days, 5%-10%\n- 8", "114 3 5 10 8"),
        ("1,234,567.89 and 1.234.567,80 and 1.000.000", "1234567.89 1234567.8 1000000"),
        ("12,50 € or .5, not 1,00,000", "12.5 0.5 100000"),
        ("1,2,3 and 4, 5 and 2025,2026", "1 2 3 4 5 2025 2026"),
        ("Done.7 温度是-\uff13", "7 -3"),
    ],
)
def test_numbers_are_read_as_people_write_them(text, numbers):
    assert numbers_in(text) == [Decimal(each) for each in numbers.split()]


@pytest.mark.parametrize(
    ("expected", "text", "answer"),
    [
        ({"answer": "37 units at $5"}, "We have 37.", 0.5),
        ({"answer": "4"}, "It is 44, or 4.5.", 0),
        ({"answer": "0"}, "It is 0.", 1),
        ({"answer": "9 * 2 = <<9*2=18>>18\n#### 18\n"}, "She makes $18.00", 1),
        ({"answer": "In  Rotterdam"}, "It is in\nROTTERDAM.", 1),
        ({"answer": "Rotterdam"}, "Leeds", 0),
        ({}, "Anything", None),
        ({"answer": " "}, "Anything", None),
        ({"exact": "Yes"}, " Yes\n", 1),
        ({"exact": "Yes"}, "yes", 0),
        ({"answer": "37 at 5", "contains": ["UNITS"]}, "37 units", 0.5),
        ({"answer": "37", "contains": ["units", "sorry"]}, "37 units", 0),
        ({"regex": r"^A-\d+$"}, "A-114", 1),
        ({"regex": r"^A-\d+$"}, "B-114", 0),
        ({"regex": "("}, "(", None),
        ({"json_schema": {"$schema": "any", "required": ["a"]}}, '```json\n{"a": 1}\n```', 1),
        ({"json_schema": {"required": ["a"]}}, '{"b": 1}', 0),
        ({"json_schema": {"type": "array"}}, "[NaN]", 0),
    ],
)
def test_an_answer_gets_the_lowest_of_its_verdicts(expected, text, answer):
    assert scores(expected, text=text) == {"answer": answer, "tools": 1, "agents": 1}


def test_a_check_that_cannot_be_made_has_not_scored(monkeypatch):
    monkeypatch.setattr(checks, "CHECK_SECONDS", 0.02)
    slow, text = "^(a|aa)+$", "a" * 80 + "!"
    assert scores({"regex": slow}, text=text)["answer"] is None
    assert scores({"json_schema": {"pattern": slow}}, text=f'"{text}"')["answer"] is None
    for unusable in ({"regex": "(a{999}){999}"}, {"json_schema": {"$ref": "other.json"}}):
        with pytest.raises(Invalid, match=f"expected.{next(iter(unusable))}"):
            checks.require_usable_checks(Expected(**unusable))


def test_the_route_is_a_share_with_the_missing_named():
    route = {"tools": [("parts", "stock")], "agents": ["desk"], "sources": [("/specs", "a.md")]}
    expected = {"tools": ["parts.stock", "price"], "agents": [], "sources": ["/specs/a.md", "a.md"]}
    assert scores(expected, **route) == {"tools": 0.5, "agents": 0, "sources": 1}
    assert score(Expected(**expected), Outcome(**route))["tools"].missing == ["price"]
    assert scores({"tools": ["stock"], "forbidden_tools": ["parts__stock"]}, **route)["tools"] == 0
    assert scores({"tools": [], "forbidden_tools": ["stock"]})["tools"] == 1
    assert scores({"forbidden_tools": ["Stock."]}, **route)["tools"] == 0
    typed = {"tools": ["STOCK"], "agents": ["Desk"], "sources": ["A.md"]}
    assert scores(typed, **route) == {"tools": 1, "agents": 1, "sources": 1}
    failed = scores({"tools": ["stock"]}, failure="It broke.", **route)
    assert failed == {"tools": 0, "agents": 1}
    assert scores({}, failure="It broke.")["answer"] == 0


def test_only_a_verdict_is_a_score_and_there_is_no_falling_back():
    assert judge.verdict_in('{"score": 0.5, "reason": "Half."}') == Verdict(
        score=0.5, reason="Half."
    )
    assert judge.verdict_in('```json\n{"score": 0}\n```').score == 0
    quoting = 'It wrote:\n```json\n{"score": 1}\n```'
    odd = [f'{{"score": {each}}}' for each in ("7", "-1", "true", '"1"', "NaN", "null")]
    for reply in ["Fine.", "", "1", "[" * 5000, quoting, *odd]:
        verdict = judge.verdict_in(reply)
        assert scores({"answer": "4"}, text="4", judged=verdict)["answer"] is None
    assert scores({"exact": "5"}, text="4", judged=verdict)["answer"] == 0


def test_repeats_are_one_sample_and_one_sample_has_no_error():
    first = combine_repeats([{"answer": 1}, {"answer": 0}, {"answer": None}])
    summary = summarize_cases([first, {"answer": 1}, {"answer": None}])
    assert summary["answer"] == pytest.approx(
        {"mean": 0.75, "stderr": 0.25, "scored": 2, "unscored": 1}
    )
    assert summary["sources"] == {"mean": None, "stderr": None, "scored": 0, "unscored": 0}
    assert summarize([1])["stderr"] is None and summarize([0.7] * 3)["mean"] == 0.7
