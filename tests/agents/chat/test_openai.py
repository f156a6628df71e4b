import json

import openai
import pytest
from django.conf import settings

from agents.runs.models import Run
from tests.support.product import until
from tests.support.scripted import ECHO, call, script

KINDS = ["openai", "openai-compatible", "anthropic", "mistral", "azure"]
HELLO = [{"role": "user", "content": "hello"}]


def ended(person, response):
    path = f"/runs/{response.headers['X-Run-Id']}"
    return until(lambda: (run := person.api("GET", path))["status"] != "running" and run, 20)


@pytest.mark.parametrize("kind", KINDS)
def test_the_stock_client_streams_a_turn_with_parallel_calls(world, door, admin, mcp_server, kind):
    agent = world.agent(
        model=world.model(kind=kind), tools=[{"server": world.server(mcp_server.url)}]
    )
    both = {"text": "Adding.", "calls": [["add", {"a": 2, "b": 40}], ["add", {"a": 100, "b": 11}]]}
    messages = [{"role": "user", "content": script({**both, "reasoning": "hm"}, ECHO)}]
    with door.client(admin).chat.completions.stream(
        model=agent, messages=messages, stream_options={"include_usage": True}
    ) as stream:
        completion = stream.get_final_completion()
    (choice,) = completion.choices
    assert (choice.message.content, choice.finish_reason) == ("Adding.\n\n42\n111", "stop")
    assert not choice.message.tool_calls
    run = admin.api("GET", f"/runs/{completion.id.removeprefix('chatcmpl-')}")
    assert (run["text"], run["called_tools"]) == (choice.message.content, ["add"])
    assert [step["kind"] for step in run["steps"]] == ["model", "tool", "tool", "model"]
    assert completion.usage.completion_tokens == run["usage"]["output_tokens"] >= 20
    follow_up = door.run(admin, agent, script({"text": "Yes."}), run["conversation"])
    assert follow_up["text"] == "Yes."


def test_a_whole_reply_has_openais_shape(world, door, admin):
    agent = world.agent()
    body = door.chat(admin, agent, "hello").json()
    completion = openai.types.chat.ChatCompletion.model_validate(body)
    assert (completion.model, completion.choices[0].message.content) == (agent, "ok")
    assert door.client(admin).models.retrieve(agent).owned_by == "admin"


def test_parameters_that_the_agent_decides_are_ignored(world, door, admin, scripted):
    theirs = openai.types.chat.completion_create_params.CompletionCreateParamsBase.__annotations__
    ignored = dict.fromkeys(set(theirs) - {"model", "messages", "stream_options"}, 1)
    ignored["tools"] = [{"type": "function", "function": {"name": "theirs"}}]
    assert door.run(admin, world.agent(), "hello", **ignored)["text"] == "ok"
    assert not {"tools", "temperature", "n"} & set(scripted.requests()[0]["body"])


def test_tool_choice_none_turns_the_agents_tools_off(world, door, admin, scripted, mcp_server):
    agent = world.agent(tools=[{"server": world.server(mcp_server.url, "sums")}])
    door.run(admin, agent, script(call("sums__add", a=1, b=1), ECHO), tool_choice="none")
    assert "tools" not in scripted.requests()[0]["body"] and mcp_server.calls == []


def test_the_requests_messages_are_the_history_and_never_the_prompt(world, door, admin, scripted):
    messages = [
        {"role": "system", "content": "Answer in French."},
        {"role": "user", "content": [{"type": "text", "text": "My ship is the Petrel."}]},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "x"}]},
        {"role": "tool", "tool_call_id": "x", "content": "noted"},
        {"role": "assistant", "content": "Noted.", "refusal": None},
        {"role": "user", "content": "Which ship?"},
    ]
    response = door.post(admin, {"model": world.agent(), "messages": messages})
    system, *rest = [m["content"] for m in scripted.requests()[0]["body"]["messages"]]
    assert system.startswith("Be brief.") and "French" not in system
    assert rest[:2] == ["My ship is the Petrel.", "Noted."]
    assert "Answer in French." in rest[2] and rest[2].endswith("Which ship?")
    stored = admin.listed(
        f"/conversations/{response.headers['X-Conversation-Id']}/messages", "text"
    )
    assert stored == ["My ship is the Petrel.", "Noted.", "Which ship?", "ok"]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"temprature": 1}, "temprature"),
        ({"messages": []}, "messages"),
        ({"messages": "hello"}, "messages"),
        ({"messages": [{"role": "assistant", "content": "hi"}]}, "messages"),
        ({"messages": [{"role": "user", "content": " \0 "}]}, "messages"),
        ({"messages": [{"role": "robot", "content": "hi"}]}, "messages[0].role"),
        (
            {"messages": [{"role": "user", "content": [{"type": "video"}]}]},
            "messages[0].content[0]",
        ),
        ({"stream": "yes"}, "stream"),
        ({"model": 7}, "model"),
    ],
)
def test_a_bad_request_names_its_field_and_starts_nothing(world, door, admin, change, named):
    response = door.post(admin, {"model": world.agent(), "messages": HELLO, **change})
    error = response.json()["error"]
    assert (response.status_code, error["type"], error["param"]) == (
        400,
        "invalid_request_error",
        named,
    )
    assert named in error["message"] and not Run.objects.exists()


def test_the_door_checks_host_size_method_and_caller(world, door, admin):
    body, url = {"model": world.agent(), "messages": HELLO}, f"{door.url}/v1/chat/completions"
    assert door.post(admin, body, headers={"Host": "elsewhere.example"}).status_code == 400
    assert door.post(admin, {**body, "user": "x" * settings.MAX_BODY_BYTES}).status_code == 413
    assert door.http.get(url, headers={"Authorization": f"Bearer {admin.token}"}).status_code == 405
    with pytest.raises(openai.AuthenticationError):
        door.client(admin).with_options(api_key="wrong").models.list()
    with pytest.raises(openai.NotFoundError) as refusal:
        door.client(admin).chat.completions.create(model="missing", messages=HELLO)
    assert refusal.value.code == "model_not_found" and not Run.objects.exists()


def test_a_browser_session_needs_its_csrf_token(world, door, admin):
    session, secret = admin.browser.cookies[settings.SESSION_COOKIE_NAME].value, "a" * 32
    cookie = {"Cookie": f"{settings.SESSION_COOKIE_NAME}={session}; csrftoken={secret}"}
    body, url = {"model": world.agent(), "messages": HELLO}, f"{door.url}/v1/chat/completions"
    assert door.http.post(url, json=body, headers=cookie).status_code == 403
    assert (
        door.http.post(url, json=body, headers={**cookie, "X-CSRFToken": secret}).status_code == 200
    )


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("api_name", "status", "code", "attempts"),
    [
        ("fail-401", 424, "provider_auth", 1),
        ("fail-quota", 429, "insufficient_quota", 1),
        ("fail-500", 502, "provider_unavailable", 3),
    ],
)
def test_a_providers_refusal_is_a_status(
    world, door, admin, scripted, monkeypatch, stream, api_name, status, code, attempts
):
    monkeypatch.setattr("providers.gateway.FIRST_PAUSE_SECONDS", 0)
    response = door.chat(admin, world.agent(model=world.model(api_name)), "hello", stream=stream)
    error = json.loads(response.read())["error"]
    assert (response.status_code, error["code"], len(scripted.requests())) == (
        status,
        code,
        attempts,
    )
    assert "provider1" in error["message"]
    assert response.headers.get("x-should-retry") == ("false" if attempts == 1 else None)
    assert ended(admin, response)["error"] == {"code": code, "message": error["message"]}


def test_a_client_is_told_not_to_retry_a_turn_that_has_used_a_tool(
    world, door, admin, mcp_server, monkeypatch
):
    monkeypatch.setattr("providers.gateway.FIRST_PAUSE_SECONDS", 0)
    agent = world.agent(tools=[{"server": world.server(mcp_server.url)}])
    response = door.chat(admin, agent, script(call("remember", fact="x"), {"status": 500}))
    assert (response.status_code, response.headers["x-should-retry"]) == (502, "false")


def test_a_reply_that_is_cut_short_fails_and_is_not_retried(world, door, admin, scripted):
    messages = [{"role": "user", "content": script({"words": 20, "delay_ms": 5, "cut": True})}]
    stream = door.client(admin).chat.completions.create(
        model=world.agent(), messages=messages, stream=True
    )
    with pytest.raises(openai.APIError, match="before the reply was complete"):
        list(stream)
    run = ended(admin, stream.response)
    assert (run["status"], len(scripted.requests())) == ("failed", 1) and run["text"].startswith(
        "w0 "
    )


def test_running_out_of_tokens_fails_the_run_and_finishes_with_length(world, door, admin):
    response = door.chat(admin, world.agent(), script({"text": "Half a", "stop": "max_tokens"}))
    (choice,) = response.json()["choices"]
    assert (choice["message"]["content"], choice["finish_reason"]) == ("Half a", "length")
    assert ended(admin, response)["error"]["code"] == "max_tokens"


def test_a_client_that_leaves_cancels_the_run_and_its_cost_is_kept(world, door, admin, scripted):
    model = world.model("words-500-20", input_usd_per_million="1", output_usd_per_million="1")
    response = door.chat(admin, world.agent(model=model), "hello", stream=True)
    next(line for line in response.iter_lines() if "w1 " in line)
    response.close()
    run = ended(admin, response)
    assert run["status"] == "cancelled" and float(run["usage"]["cost_usd"]) > 0
    until(lambda: scripted.requests()[0].get("abandoned"), 10)


def test_a_silent_stream_is_kept_open(world, door, admin, monkeypatch):
    monkeypatch.setattr("core.asgi.KEEP_ALIVE_SECONDS", 0.1)
    response = door.chat(
        admin, world.agent(), script({"text": "late", "wait_ms": 600}), stream=True
    )
    text = response.read().decode()
    assert text.startswith(": keep-alive") and "late" in text and text.endswith("[DONE]\n\n")


def test_a_switched_off_agent_or_model_refuses_at_once(world, door, admin, scripted):
    agent = world.agent()
    for path in (f"/agents/{agent}", f"/models/{admin.listed('/models', 'id')[0]}"):
        admin.api("PATCH", path, {"enabled": False})
        response = door.chat(admin, agent, "hello")
        assert (response.status_code, response.headers["x-should-retry"]) == (409, "false")
        admin.api("PATCH", path, {"enabled": True})
    assert scripted.requests() == [] and not Run.objects.exists()
