import asyncio
import socket

import pytest

from core.accounts.caller import Caller
from core.errors import Forbidden
from providers.budget import RunBudget
from providers.tools import invoke as invoking
from providers.tools.checking import MAX_MISTAKES_SHOWN
from providers.tools.invoke import MAX_RESULT_CHARS, invoke
from providers.tools.tool import CallContext, Mode, Output, Tool

COUNT = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


class Probe:
    """A tool that keeps the arguments of each call, and then answers or raises."""

    def __init__(self, outcome=None, schema=None, read_only=True):
        self.outcome, self.calls = outcome or Output("done"), []
        self.tool = Tool("probe", "", schema or {}, self._run, read_only=read_only)

    async def _run(self, arguments, context):
        self.calls.append(arguments)
        if isinstance(self.outcome, Exception):
            raise self.outcome
        return await self.outcome() if callable(self.outcome) else self.outcome

    async def call(self, arguments="{}", mode=Mode.LIVE, budget=None):
        context = CallContext(Caller(1, "ada", "member"), ("a",), budget or RunBudget(1), mode)
        return await invoke(self.tool, arguments, context)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ('{"n": 1', "not valid JSON"),
        ('{"n": NaN}', "not a finite number"),
        ('{"n": 1e999}', "not a finite number"),
        pytest.param("[" * 100_000, "not valid JSON", id="deep"),
        ("[1]", "one JSON object"),
        ("{}", "'n' is a required property"),
        ('{"n": "one"}', "$.n: 'one' is not of type 'integer'"),
    ],
)
async def test_a_mistake_is_explained_and_the_tool_is_not_run(arguments, cause):
    probe = Probe(schema=COUNT)
    result = await probe.call(arguments)
    assert result.is_error and cause in result.content
    assert probe.calls == []


async def test_only_the_first_few_mistakes_are_listed():
    probe = Probe(schema={"required": list("abcdefghij")})
    assert (await probe.call()).content.count("is a required") == MAX_MISTAKES_SHOWN


async def test_blank_arguments_are_an_empty_object():
    probe = Probe()
    assert (await probe.call(" "), probe.calls) == (Output("done"), [{}])


@pytest.mark.parametrize("schema", [{"type": "thing"}, {"required": "n"}, {"$ref": "#/nowhere"}])
async def test_a_broken_schema_is_not_held_against_the_model(schema):
    assert await Probe(schema=schema).call() == Output("done")


async def test_a_schemas_remote_reference_is_never_fetched():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        probe = Probe(schema={"$ref": f"http://127.0.0.1:{listener.getsockname()[1]}/schema"})
        assert await probe.call() == Output("done")
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    ("error", "shown", "notes"),
    [
        (Forbidden("You may not."), "You may not.", []),
        (KeyError("hush"), "The tool failed with an internal error.", ["tool_broken"]),
    ],
)
async def test_only_an_error_meant_for_people_is_shown(error, shown, notes):
    result = await Probe(error).call()
    assert (result.content, result.is_error) == (shown, True) and "hush" not in str(result)
    assert [note.code for note in result.notes] == notes


@pytest.mark.parametrize("read_only", [True, False])
async def test_a_slow_tool_is_given_up_and_a_write_is_left_in_doubt(monkeypatch, read_only):
    monkeypatch.setattr(invoking, "CALL_SECONDS", 0.01)
    result = await Probe(asyncio.Event().wait, read_only=read_only).call()
    assert result.is_error and "did not answer within" in result.content
    assert ("may still have taken effect" in result.content) is not read_only
    assert [note.code for note in result.notes] == ["tool_broken"]


async def test_a_result_is_cut_only_past_the_limit():
    fitting = "é" * MAX_RESULT_CHARS
    assert await Probe(Output(fitting)).call() == Output(fitting)
    cut = await Probe(Output(f"{fitting}!")).call()
    assert [note.code for note in cut.notes] == ["result_cut"]
    assert cut.content == f"{fitting}\n[Cut: these are the first 40,000 of 40,001 characters.]"


async def test_a_result_is_made_fit_for_the_database():
    content = (await Probe(Output("a\0b\ud800c")).call()).content
    assert b"\0" not in content.encode() and content[0] + content[-1] == "ac"


async def test_parallel_calls_stop_at_the_step_limit():
    probe, budget = Probe(), RunBudget(steps=2)
    results = await asyncio.gather(*(probe.call(budget=budget) for _ in range(3)))
    assert [result.is_error for result in results] == [False, False, True]
    assert len(probe.calls) == 2


@pytest.mark.parametrize(
    ("mode", "read_only", "runs"),
    [(Mode.LIVE, False, 1), (Mode.EVAL, True, 1), (Mode.EVAL, False, 0), (Mode.REPLAY, True, 0)],
)
async def test_an_eval_only_reads_and_a_replay_runs_nothing(mode, read_only, runs):
    probe = Probe(read_only=read_only)
    assert not (await probe.call(mode=mode)).is_error
    assert len(probe.calls) == runs
