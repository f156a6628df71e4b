import json
import re
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from providers.messages import Message, Reasoning, Text, ToolCall, ToolResult
from providers.wire.history import results_in, tidy

NINE = re.compile("[A-Za-z0-9]{9}")

ids = st.sampled_from(["", "call_0", "abcdefghi", "f.g:1"])
words = st.sampled_from(["", " ", "hi", "{}", '{"a": 1e999}', "[" * 5000])
texts = st.builds(Text, words)
said = st.one_of(texts, st.builds(Reasoning, words), st.builds(ToolCall, ids, words, words))


def messages(role, parts):
    return st.builds(Message, st.just(role), st.lists(parts, max_size=3).map(tuple))


histories = st.lists(
    messages("user", texts)
    | messages("assistant", said)
    | messages("tool", st.builds(ToolResult, ids, words)),
    max_size=8,
)


@settings(derandomize=True, deadline=None, database=None)
@given(histories)
def test_any_history_becomes_one_that_a_strict_api_takes(history):
    tidied = tidy(history, NINE)
    calls = [call for message in tidied for call in message.calls]
    assert tidied[0].role == "user" and tidied[-1].role != "assistant"
    assert len({call.id for call in calls}) == len(calls) == sum(len(m.calls) for m in history)
    assert all(NINE.fullmatch(call.id) and json.loads(call.arguments) == {} for call in calls)
    for before, after in pairwise(tidied):
        assert before.role != after.role
        assert [call.id for call in before.calls] == [r.call_id for r in results_in(after)]


@settings(derandomize=True, deadline=None, database=None)
@given(histories, histories)
def test_later_turns_never_change_the_earlier_ones(earlier, later):
    question = Message("user", (Text("Next?"),))
    prefix = tidy([*earlier, question], NINE)[:-1]
    assert tidy([*earlier, question, *later], NINE)[: len(prefix)] == prefix


def test_calls_that_share_an_id_keep_their_own_results():
    calls = Message("assistant", (ToolCall("0", "f", "{}"), ToolCall("0", "g", "{}")))
    answers = Message("tool", (ToolResult("0", "of f"), ToolResult("0", "of g")))
    assert [r.content for r in results_in(tidy([calls, answers], NINE)[-1])] == ["of f", "of g"]
