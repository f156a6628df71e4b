import json
from itertools import count

import pytest
from django.test import Client
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic import BaseModel, ConfigDict

from agents.models import Revision, Skill
from core.parsing import parse_yaml
from tests.support.texts import JSON_VALUES, TEXTS

PATH = "/agents/desk/document"
YAML = "application/yaml"


def ask(person, method, path, body=None, **headers):
    headers = {key.replace("_", "-"): value for key, value in headers.items()}
    headers["Authorization"] = f"Bearer {person.token}"
    data = "" if body is None else json.dumps(body)
    return Client().generic(method, f"/api/v1{path}", data, "application/json", headers=headers)


def some_of(**keys):
    return st.fixed_dictionaries({}, optional=keys)


@pytest.mark.parametrize("examples", [8, pytest.param(30, marks=pytest.mark.full)])
def test_any_valid_document_survives_push_pull_push(world, admin, mcp_server, examples):
    Skill.objects.create(name="tone", content="Be warm.", owner=admin.user)
    words = TEXTS.map(lambda text: f"x{text[:40]}")
    prose = st.tuples(TEXTS, words).map("".join)
    shape = some_of(type=st.just("string"), description=TEXTS, default=JSON_VALUES)
    binding = st.fixed_dictionaries(
        {"server": st.just(world.server(mcp_server.url))}, optional={"tools": st.lists(words)}
    )
    documents = st.fixed_dictionaries(
        {
            "description": prose,
            "model": st.just(world.model()),
            "properties": st.dictionaries(TEXTS, shape, max_size=4),
            "settings": some_of(
                temperature=st.none() | st.floats(0, 1),
                max_tokens=st.integers(1, 9999),
                extra=st.dictionaries(words, JSON_VALUES, max_size=3),
            ),
        },
        optional={
            "summary": TEXTS,
            "title": TEXTS,
            "additionalProperties": st.booleans(),
            "tags": st.lists(words, max_size=3),
            "tools": st.lists(binding, max_size=1),
            "skills": st.sampled_from(
                [[], [{"name": "tone"}], [{"name": "tone", "load": "match"}]]
            ),
            "sub_agents": st.just([world.agent()]),
            "scopes": st.lists(st.sampled_from(["/a", "a/", "/Größe/no"]), max_size=3),
            "retrieval": some_of(mode=st.just("off"), max_distance=st.floats(0, 2)),
            "limits": some_of(cost_usd=st.decimals(0, 99, places=6).map(str)),
            "visibility": st.sampled_from(["private", "public"]),
        },
    )
    numbers = count()

    @settings(
        derandomize=True, max_examples=examples, deadline=None, suppress_health_check=HealthCheck
    )
    @given(documents)
    def survives(document):
        name = f"any{next(numbers)}"
        admin.api("POST", "/agent-pushes", {"documents": [{"name": name, **document}]})
        pulled = ask(admin, "GET", f"/agents/{name}/document", Accept=YAML).content
        read = parse_yaml(pulled)
        for key in ("description", "properties"):
            assert json.dumps(read[key]) == json.dumps(document[key])
        admin.api("PUT", f"/agents/{name}/document", raw=pulled, content_type=YAML)
        again = admin.api("POST", "/agent-pushes", {"documents": [read]})
        assert again["results"] == [{"name": name, "outcome": "unchanged", "differences": []}]
        assert Revision.objects.filter(agent__name=name).count() == 1

    survives()


def test_yaml_is_given_when_asked_for_and_holds_no_secret(world, admin, mcp_server):
    server = world.server(mcp_server.url)
    admin.api("PUT", f"/servers/{server}/auth", {"token": "server-secret"})
    world.agent("One.\nTwo.\n", name="desk", tools=[{"server": server}])
    response = ask(admin, "GET", PATH, Accept=YAML)
    text = response.content.decode()
    assert response["Content-Type"].startswith(YAML) and "description: |\n  One.\n  Two.\n" in text
    assert parse_yaml(response.content) == admin.api("GET", PATH)
    assert not any(secret in text for secret in ("server-secret", world.key, mcp_server.url))


class Part(BaseModel):
    """List the parts of a kit."""

    model_config = ConfigDict(extra="forbid", json_schema_extra={"tags": ["kits"]})
    sku: str
    parts: list["Part"] = []


class Order(BaseModel):
    """Read an order."""

    why: str
    first: Part | None


@pytest.mark.parametrize(
    ("shape", "good", "bad"),
    [
        (Part, {"sku": "a", "parts": [{"sku": "b"}]}, {"sku": "a", "parts": [{"sku": 1}]}),
        (Order, {"why": "", "first": {"sku": "a"}}, {"why": "", "first": {}}),
    ],
)
def test_a_pydantic_schema_is_a_document(world, admin, shape, good, bad):
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    schema = shape.model_json_schema() | dialect | {"model": world.model()}
    row = admin.api("PUT", PATH, schema)
    assert row["prompt"]["body"] == shape.__doc__
    assert list(row["output_schema"]["properties"]) == list(shape.model_fields)
    contract = Draft202012Validator(row["output_schema"])
    assert contract.is_valid(good) and not contract.is_valid(bad)
    for again in (schema, admin.api("GET", PATH)):
        assert admin.api("PUT", PATH, again)["revision"] == 1


def test_an_error_names_its_key_and_line_however_the_file_was_saved(world, admin):
    world.agent(name="desk")
    json_type = "application/json"
    for text, content_type, start, line in [
        ("summary: x\nlimits:\n  stpes: 3\n", YAML, "limits.stpes: ", 3),
        ("summary: x\nlimits:\n\n  steps: 0\n", YAML, "limits.steps: ", 4),
        ("tools:\n- tools: []\n  server: none\n", YAML, "tools[0].server: ", 3),
        ("summary: x\ntools:\n- tools: []\n", YAML, "tools[0].server: ", 3),
        ("tags: []\nsummary: a\nsummary: b\n", YAML, 'duplicate key "summary"', 3),
        ("summary: x\n$ref: '#/$defs/None'\n", YAML, "$ref: ", 2),
        ('{\n"limits": {"steps": 1,\n"steps": 2}}', json_type, "limits.steps: ", 3),
        ('{\n\t"summary": "x",\n\t"colour": 1\n}', json_type, "colour: ", 3),
    ]:
        for encoding, newline in [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]:
            raw = text.replace("\n", newline).encode(encoding)
            message = admin.refused(400, "PUT", PATH, raw=raw, content_type=content_type)
            assert start in message and f"(line {line})" in message


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("PUT", PATH, {"description": "Mine."}),
        ("PATCH", "/agents/desk", {"prompt": {"body": "Mine."}}),
        ("PUT", "/agents/desk", {"prompt": {"body": "Mine."}}),
    ],
)
def test_a_stale_write_gets_both_texts_and_saves_nothing(world, admin, method, path, body):
    world.agent(name="desk")
    read = ask(admin, "GET", path)["ETag"]
    world.edit("desk", description="Theirs.")
    refusal = ask(admin, method, path, body, If_Match=read)
    error = refusal.json()["error"]
    assert (refusal.status_code, error["code"]) == (409, "edit_conflict")
    assert error["differences"] == [
        {"agent": "desk", "key": "description", "stored": "Theirs.", "sent": "Mine."}
    ]
    assert ask(admin, method, path, body, If_Match="nonsense").status_code == 409
    saved = ask(admin, method, path, body, If_Match=f"W/{ask(admin, 'GET', path)['ETag']}")
    assert saved.json()["revision"] == 3
    assert ask(admin, method, path, body, If_Match=saved["ETag"]).status_code == 200


def test_an_etag_covers_what_no_revision_does(world, admin, member):
    world.agent(name="desk")
    for path, change in [(PATH, {"visibility": "public"}), ("/agents/desk", {"enabled": False})]:
        read = ask(admin, "GET", path)["ETag"]
        admin.api("PATCH", "/agents/desk", change)
        assert ask(admin, "PUT", path, {"summary": "x"}, If_Match=read).status_code == 409
    assert "ETag" not in ask(member, "GET", "/agents/desk")
    admin.api("DELETE", "/agents/desk")
    assert ask(admin, "PUT", PATH, {"summary": "x"}, If_Match=read).status_code == 409


def test_a_credential_is_refused_where_it_would_be_exported(world, admin):
    world.agent(name="desk")
    for key in ("api_key", "X-Api-Key", "Authorization", "extra_headers"):
        message = admin.refused(400, "PUT", PATH, {"settings": {"extra": {key: "sk-123"}}})
        assert message.startswith("settings.extra: ") and key in message
        assert "sk-123" not in message


def test_an_unseen_edit_is_not_published_rolled_back_or_deleted(world, admin):
    row = f"/agents/{world.agent(name='desk')}"
    stale = ask(admin, "GET", row)["ETag"]
    before = admin.api("PUT", PATH, {"description": "Unseen."})
    writes = [
        ("POST", f"{row}/publish", {}),
        ("POST", f"{row}/unpublish", {}),
        ("POST", f"{row}/rollback", {"revision": 1}),
        ("DELETE", row, None),
    ]
    for write in writes:
        assert ask(admin, *write, If_Match=stale).json()["error"]["code"] == "edit_conflict"
        assert admin.api("GET", row) == before
    for write in writes:
        assert ask(admin, *write, If_Match=ask(admin, "GET", row)["ETag"]).status_code < 300


def test_a_value_that_json_lacks_is_named_with_its_line(world, admin):
    for value in (".nan", "!!binary aGk="):
        text = f"summary: x\nsettings:\n  temperature: {value}\n"
        message = admin.refused(400, "PUT", PATH, raw=text, content_type=YAML)
        assert message.startswith("settings.temperature: ") and message.endswith("(line 3)")
    two = "summary: x\n---\nsummary: y\n"
    assert "a single document" in admin.refused(400, "PUT", PATH, raw=two, content_type=YAML)
