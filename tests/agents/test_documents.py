import pytest

from agents.models import Agent, Prompt, Skill
from providers.models import ModelConfig


@pytest.fixture
def everything(world, author, mcp_server):
    """A document that sets every key."""
    Skill.objects.create(name="tone", content="Be warm.", owner=author.user)
    return {
        "type": "object",
        "name": "desk",
        "description": "You answer questions about parts.\n",
        "summary": "Stock and prices",
        "model": world.model("llama3:8b"),
        "fallbacks": [world.model("spare", "anthropic")],
        "settings": {"temperature": 0.2, "top_p": 0.9, "max_tokens": 99, "extra": {"seed": None}},
        "tools": [
            {"server": world.server(mcp_server.url), "tools": ["add"]},
            {"server": world.server(mcp_server.url), "tools": []},
            {"server": world.server(mcp_server.url)},
        ],
        "sub_agents": [world.agent(by=author)],
        "skills": [{"name": "tone", "load": "match"}],
        "scopes": ["/specs"],
        "retrieval": {"mode": "both", "top_k": 3, "max_distance": 0.5},
        "context_policy": {
            "window_messages": 6,
            "summarize_after_messages": 8,
            "summarizer": world.agent(by=author),
        },
        "memory": {"top_k": 2},
        "catalog": [],
        "state": {"namespace": "desk", "views": 1, "rows": 0, "chars": 500, "approve": True},
        "limits": {"steps": 3, "depth": 2, "seconds": 30, "tokens": 5000, "cost_usd": "0.25"},
        "visibility": "org",
        "organization": "meridian",
        "audience": "system",
        "category": "extractor",
        "tags": ["parts"],
        "extracts": {"origin": "mail", "doctype": "order"},
        "chained_action": {"kind": "tool", "target": f"{world.server(mcp_server.url)}.a.b"},
        "title": "Verdict",
        "properties": {"why": {"type": "string"}, "fit": {"$ref": "#/$defs/Fit", "default": None}},
        "required": ["why"],
        "additionalProperties": False,
        "$defs": {"Fit": {"enum": ["yes", "no", None]}},
    }


PATH = "/agents/desk/document"


def test_what_is_read_can_be_put_back_with_no_new_revision(author, everything):
    assert author.send("PUT", PATH, everything).status_code == 201
    assert author.api("GET", PATH) == everything
    assert author.send("PUT", PATH, everything).status_code == 200
    row = author.api("GET", "/agents/desk")
    assert author.api("PUT", "/agents/desk", row) == row
    assert (Prompt.objects.filter(name="desk").count(), row["revision"]) == (1, 1)


def test_a_key_left_out_keeps_its_value_and_null_resets_it(author, everything):
    author.api("PUT", PATH, everything)
    author.api("PUT", PATH, {"settings": {"top_p": None}, "limits": {"steps": None}})
    everything["settings"]["top_p"], everything["limits"]["steps"] = None, 25
    assert author.api("GET", PATH) == everything


def test_putting_back_an_earlier_document_undoes_every_edit(world, author, everything):
    world.agent(name="desk", by=author)
    before = author.api("GET", PATH)
    author.api("PUT", PATH, everything)
    author.api("PUT", PATH, before)
    assert author.api("GET", PATH) == before


@pytest.mark.parametrize("content_type", ["application/yaml", "text/yaml; charset=utf-8"])
def test_a_document_may_be_yaml(world, author, content_type):
    text = f"description: |\n  Hello.\nmodel: {world.model()}\nlimits: {{cost_usd: 0.1}}\n"
    row = author.api("PUT", PATH, raw=text, content_type=content_type)
    assert (row["prompt"]["body"], row["limits"]["cost_usd"]) == ("Hello.\n", "0.10")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"colour": "red"}, "colour"),
        ({"settings": {"temprature": 1}}, "settings.temprature"),
        ({"settings": {"temperature": 9}}, "settings.temperature"),
        ({"settings": {"extra": {"messages": []}}}, "settings.extra"),
        ({"limits": {"steps": 0}}, "limits.steps"),
        ({"limits": {"steps": True}}, "limits.steps"),
        ({"limits": {"tokens": 10**20}}, "limits.tokens"),
        ({"limits": {"cost_usd": "a lot"}}, "limits.cost_usd"),
        ({"limits": {"cost_usd": "1e99"}}, "limits.cost_usd"),
        ({"context_policy": {"window_messages": -1}}, "context_policy.window_messages"),
        ({"tools": [{"server": "missing"}]}, "tools[0].server"),
        ({"tools": [{"server": "s", "aprove": []}]}, "tools[0].aprove"),
        ({"model": "missing:model"}, "model"),
        ({"model": "plain"}, "provider:api_name"),
        ({"description": "  "}, "description"),
        ({"description": None}, "description"),
        ({"name": "other"}, "name"),
        ({"type": "array"}, "type"),
        ({"summary": "x" * 2000}, "summary"),
        ({"tags": [""]}, "tags"),
        ({"visibility": "world"}, "visibility"),
        ({"visibility": "org"}, "organization"),
        ({"organization": "elsewhere"}, "organization"),
        ({"enabled": False}, "enabled"),
    ],
)
def test_bad_input_names_its_key_and_saves_nothing(world, author, outsider, change, named):
    world.agent(name="desk", by=author)
    before = author.api("GET", "/agents/desk")
    assert named in author.refused(400, "PUT", PATH, {"description": "Changed.", **change})
    assert author.api("GET", "/agents/desk") == before and Prompt.objects.count() == 1


def test_a_new_agent_needs_a_prompt_a_chat_model_and_a_legal_name(world, author):
    whole = {"description": "x", "model": world.model()}
    for key in whole:
        partial = {other: value for other, value in whole.items() if other != key}
        assert author.refused(400, "PUT", PATH, partial).startswith(key)
    embedding = {**whole, "model": world.model(kind="openai-compatible", api_name="e")}
    world.admin.api("PATCH", f"/models/{author.listed('/models', 'id')[-1]}", {"kind": "embedding"})
    assert "not a chat model" in author.refused(400, "PUT", PATH, embedding)
    for name in ("a@b", "a b", "x" * 200):
        assert author.refused(400, "PUT", f"/agents/{name}/document", whole).startswith("name")
    assert not (Agent.objects.exists() or Prompt.objects.exists() or ModelConfig.objects.exists())


def test_a_document_never_changes_what_another_agent_uses(world, admin):
    first, second = world.agent(), world.agent()
    borrowed = admin.api("GET", f"/agents/{first}")
    admin.api("PATCH", f"/agents/{second}", {k: borrowed[k]["id"] for k in ("prompt", "config")})
    before = admin.api("GET", f"/agents/{second}")
    world.edit(first, description="Changed.", settings={"max_tokens": 9})
    assert admin.api("GET", f"/agents/{second}") == before
    assert ModelConfig.objects.count() == 2


def test_a_shared_config_is_left_alone_even_when_one_agent_uses_it(world, admin):
    config = admin.api("POST", "/model-configs", {"model": world.model()})
    row = {"name": "desk", "prompt": {"body": "x"}, "config": config["id"]}
    assert admin.api("POST", "/agents", row)["config"] == config
    assert world.edit("desk", tags=["a"])["config"] == config
    assert world.edit("desk", settings={"max_tokens": 9})["config"]["id"] != config["id"]
    admin.api("DELETE", "/agents/desk")
    assert admin.api("GET", "/model-configs")["results"] == [config]


def test_a_row_that_was_read_can_be_edited_in_place(world, admin):
    row = admin.api("GET", f"/agents/{world.agent()}")
    row["prompt"]["body"], row["config"]["max_tokens"], row["name"] = "Next.", 7, "renamed"
    saved = admin.api("PUT", f"/agents/{admin.listed('/agents')[0]}", row)
    assert (saved["name"], saved["prompt"]["version"], saved["config"]["max_tokens"]) == (
        "renamed",
        2,
        7,
    )


def test_an_error_in_a_row_names_the_rows_own_key(world, admin):
    path = f"/agents/{world.agent()}"
    for change, key in [
        ({"prompt": {"body": " "}}, "prompt.body"),
        ({"config": {"temperature": 9}}, "config.temperature"),
        ({"config": {"model": "missing:model"}}, "config.model"),
        ({"limits": {"steps": 0}}, "limits.steps"),
    ]:
        assert admin.refused(400, "PATCH", path, change).startswith(f"{key}: ")
