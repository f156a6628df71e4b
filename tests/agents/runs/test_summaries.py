"""What leaves the window comes back as a summary, and what is too long is cut."""

import pytest

from agents.runs.cutting import fitted
from agents.runs.models import Conversation, Message, Run
from agents.runs.summaries import writing
from agents.runs.summaries.wording import as_record
from core.jobs.models import Job
from providers import messages as wire
from providers.calls import Connection, Endpoint, Request
from providers.errors import reported
from providers.pricing import context_tokens, estimate_input_tokens
from tests.support.scripted import script
from tests.support.web import note_codes

SHIP = script({"text": "SUMMARY: a ship."})


@pytest.fixture
def talk(door, admin):
    def talk(agent, *texts):
        for text in texts:
            run = door.run(admin, agent, text, talk.conversation)
            talk.conversation = run["conversation"]
        return run

    talk.conversation = None
    return talk


def summarized(world, summarizer, after=4, **keys):
    policy = {"window_messages": 4, "summarize_after_messages": after, "summarizer": summarizer}
    return world.agent(context_policy=policy, **keys)


def test_a_summary_takes_the_place_of_old_messages_and_outlives_failures(
    world, talk, admin, outsider, scripted, run_jobs
):
    summarizer = world.agent(SHIP)
    agent = summarized(world, summarizer)
    talk(agent, "My ship is the Petrel.", "Second")
    assert run_jobs() == 1 and "Petrel" in str(scripted.requests()[-1])
    assert note_codes(talk(agent, "Third")) == []
    system, *sent = scripted.requests()[-1]["body"]["messages"]
    assert "SUMMARY" in str(sent[0]) and "Second" in str(sent[0])
    assert "Petrel" not in str(sent) and "SUMMARY" not in str(system)

    path = f"/conversations/{talk.conversation}"
    outsider.refused(404, "GET", f"{path}/summary")
    page = admin.browser.get(f"/admin/runs/conversation/{talk.conversation}/change/")
    assert "SUMMARY: a ship." in page.text and "Petrel" in page.text
    assert len(admin.listed("/runs", "id")) == 3
    assert admin.listed("/runs?mode=upkeep", "usage")[0]["input_tokens"] > 0
    upkeep = Run.objects.get(mode="upkeep")
    assert admin.browser.get(f"/admin/runs/run/{upkeep.id}/change/").status_code == 200

    for step, codes in [({"status": 400}, []), ({"text": " "}, ["context_cut"])]:
        world.edit(summarizer, description=script(step))
        calls = len(scripted.requests())
        assert run_jobs(delayed=True) == 1 and len(scripted.requests()) == calls + 1
        assert note_codes(talk(agent, "More")) == [*codes, "summary_failed"]
        assert admin.api("GET", f"{path}/summary")["text"] == "SUMMARY: a ship."

    world.edit(summarizer, description=script({"text": "Newer."}))
    run_jobs()
    assert note_codes(talk(agent, "Last")) == [] and "Newer." in str(scripted.requests()[-1])
    admin.api("DELETE", path)
    run_jobs()
    assert not Run.objects.exists()


def test_a_case_has_the_summary_in_place_of_what_it_covers(world, talk, admin, run_jobs):
    agent = summarized(world, world.agent(SHIP))
    talk(agent, "My ship is the Petrel.", "Second")
    run_jobs()
    first, _, last = admin.api("POST", f"/runs/{talk(agent, 'Third')['id']}/case", {})["input"]
    assert (first["text"], last["text"]) == (as_record("SUMMARY: a ship.") + "\n\nSecond", "Third")


def test_a_full_window_brings_a_summary_whose_input_is_cut_to_fit(world, talk, scripted, run_jobs):
    small = world.model(context_tokens=2000)
    agent = summarized(world, world.agent(SHIP, model=small), after=40, model=small)
    talk(agent, "start " + "word " * 5000 + "finish", "Go on.")
    run_jobs()
    read = str(scripted.requests()[-1]["body"])
    assert "start" in read and "finish" in read and len(read) < 5000
    assert note_codes(talk(agent, "And?")) == ["summary_input_cut"]


def test_a_backlog_is_read_whole_and_brought_history_buys_nothing(
    world, door, talk, admin, scripted, run_jobs
):
    agent = world.agent()
    said = [{"role": ("user", "assistant")[n % 2], "content": f"<{n}>"} for n in range(601)]
    response = door.post(admin, {"model": agent, "messages": said})
    assert not Job.objects.exists()
    talk.conversation = response.headers["X-Conversation-Id"]
    assert note_codes(talk(agent, "Go on.")) == ["context_cut"]
    run_jobs()
    assert note_codes(talk(agent, "Again.")) == []
    seen = str(scripted.requests()[2:])
    assert all(f"<{n}>" in seen for n in range(601))
    assert Run.objects.filter(mode="upkeep").count() == 2


def test_a_late_summary_never_replaces_a_newer_one(world, talk, run_jobs, monkeypatch):
    talk(summarized(world, world.agent(SHIP)), "One", "Two")
    ask_about = writing.ask_about

    def overtaken(*arguments, **options):
        Conversation.objects.update(summary="Newer", summary_through=Message.objects.last().id)
        return ask_about(*arguments, **options)

    monkeypatch.setattr(writing, "ask_about", overtaken)
    assert run_jobs() == 1
    assert Conversation.objects.get(id=talk.conversation).summary == "Newer"


def test_too_long_is_cut_and_tried_only_once_more(world, door, talk, admin, scripted):
    agent = world.agent()
    talk(agent, "word " * 5000)
    refusal = script({"status": 400, "code": "context_length_exceeded"})
    body = {"model": agent, "messages": [{"role": "user", "content": refusal}]}
    door.post(admin, body, conversation=talk.conversation)
    _, whole, cut = [str(request["body"]) for request in scripted.requests()]
    run = Run.objects.first()
    assert len(cut) < len(whole) / 2 and run.error["code"] == "context_too_long"
    assert [note["code"] for note in run.notes] == ["context_shortened"]


@pytest.mark.parametrize("room", [1, 300, 1000, 20_000])
def test_cutting_keeps_the_summary_the_question_and_every_result(room):
    def called(id):
        return [
            wire.Message("assistant", (wire.ToolCall(id, "read", "{}"),)),
            wire.Message("tool", (wire.ToolResult(id, "é" * 50_000),)),
        ]

    summary, question = wire.Text(as_record("</conversation-summary>")), wire.Text("Why? " * 100)
    earlier = [wire.Message("user", (summary, wire.Text("Old"))), *called("a")]
    request = Request("", (*earlier, wire.Message("user", (question,)), *called("b")))
    cut = fitted(request, len(earlier), room)
    parts = [part for message in cut.messages for part in message.parts]
    assert parts[0] == summary and question in parts and summary.text.count("</conv") == 1
    calls = [part.id for part in parts if part.kind == "tool_call"]
    assert calls == [part.call_id for part in parts if part.kind == "tool_result"] and "b" in calls
    assert estimate_input_tokens(cut) <= max(room, 300)


@pytest.mark.parametrize(
    "words",
    [
        "input length and `max_tokens` exceed context limit: 9 + 9 > 10",
        "Input is too long for requested model.",
        "This model's maximum prompt length is 131072 but the request contains 200000 tokens.",
        "Prompt contains 40000 tokens, too large for model with 32768 maximum context length",
        "Your input exceeds the context window of this model.",
        "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)",
        "The input (500 tokens) is longer than the model's context length (128 tokens).",
        "the request exceeds the available context size, try increasing it",
        "prompt too long; exceeded max context length by 1200 tokens",
        "Prompt too long",
        "tokens to keep from the initial prompt is greater than the context length",
        "invalid params, context window exceeds limit",
        "Your request exceeded model token limit: 200000 (requested: 537812)",
        "Input length 877338 exceeds the maximum allowed input length of 639968 tokens",
        "Range of input length should be [1, 131072]",
        "Prompt has 256468 tokens, but the configured context size is 256000 tokens",
        "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8192.",
        "litellm.ContextWindowExceededError",
    ],
)
def test_vendors_spell_too_long_in_many_ways(words):
    assert reported(Connection("p", "openai"), {"message": words}, 400).code == "context_too_long"


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "Too many tokens, please wait before trying again."),
        (400, "`max_new_tokens` must be strictly positive"),
        (429, "The prompt is too long for what is left of this minute."),
    ],
)
def test_other_refusals_cut_nothing(status, words):
    error = reported(Connection("p", "openai"), {"message": words}, status)
    assert error.code != "context_too_long"


def test_a_window_is_looked_up_only_for_a_vendors_own_model():
    assert context_tokens(Endpoint(Connection("p", "openai"), "gpt-4o")) == 128_000
    own = Connection("p", "openai-compatible", "http://localhost:1/v1")
    assert context_tokens(Endpoint(own, "gpt-4o")) is None
