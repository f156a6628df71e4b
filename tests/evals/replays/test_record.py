from datetime import UTC, datetime

import pytest

from agents.runs.steps import CallStatus, ToolStep
from evals.replays.record import Diverged, Record
from providers.messages import ToolCall


def step(number, arguments, result="", *, server="desk", tool="order", status="succeeded"):
    call = ToolCall(f"call{number}", f"{server}__order", arguments)
    when = datetime.now(UTC)
    return ToolStep(number, call, server, tool, CallStatus(status), when, result=result)


def test_calls_match_in_any_order_and_spelling_and_repeats_keep_theirs():
    recorded = [
        step(2, '{"a": 1, "b": ["é", 2]}', "first"),
        step(3, "", "bare", status="failed"),
        step(4, '{"a": 1, "b": ["é", 2]}', "second"),
        step(5, "{oops", "not JSON", status="failed"),
        step(6, '{"a": 9}', "unused"),
    ]
    record = Record(recorded, (), {"desk": "counter"})
    spellings = ["{}", '{"b":["\\u00e9",2.0],"a":1}', " {oops", '{"a":1e0,"b":["é",2]}']
    record.admit([step(n, each, server="counter") for n, each in enumerate(spellings, 2)])
    answers = [(record.answer(n).content, record.answer(n).is_error) for n in range(2, 6)]
    assert answers == [("bare", True), ("first", False), ("not JSON", True), ("second", False)]
    assert (record.left_out, record.diverged_at) == ([6], None)


@pytest.mark.parametrize(
    "calls",
    [
        [step(7, '{"a": true}')],
        [step(7, '{"a": "1"}')],
        [step(7, '{"a": 1, "b": null}')],
        [step(7, '{"a": 1}', server="other")],
        [step(7, '{"a": 1}', tool="")],
        [step(6, '{"a": 1}'), step(7, '{"a": 1}'), step(8, "{}")],
    ],
)
def test_the_first_call_that_differs_or_is_one_too_many_diverges(calls):
    record = Record([step(2, '{"a": 1}')], (), {})
    with pytest.raises(Diverged):
        record.admit(calls)
    assert record.diverged_at == 7
