"""Checks in the test's own process. Each is given the scene, and the text of an example."""

import json
import tomllib
from dataclasses import dataclass
from itertools import count
from typing import Any
from unittest.mock import Mock

import jsonschema
from django.db import connection
from django.template import engines
from django.test import Client, RequestFactory

from agents import handlers
from agents.runs.catalog.handing import scope_schema
from core.jobs.kinds import KINDS
from core.parsing import parse_yaml
from evals.scoring.judge import verdict_in
from providers.tools.commands import parse_commands
from tests.manual.examples.scene import AGENT, assert_alike
from tests.manual.examples.treatments import Quick
from tests.manual.pages import block
from tests.support.sources import upload

_numbers = count(1)


@dataclass
class Scene:
    admin: Any
    studio: Any
    monkeypatch: Any
    elsewhere: str  # the origin that stands for every other machine
    answer: Any = None  # to the last example that was sent
    receipt: str = "er_v1.…"


def sent(method, path, *, within=lambda body: body):
    """It is the body of this request."""

    def check(scene, text):
        body = within(
            parse_yaml(text.replace("er_v1.…", scene.receipt).replace('"…"', '"a-secret"'))
        )
        scene.answer = scene.admin.api(method, path, body)
        assert (scene.answer or {}).get("status") != "rejected", scene.answer

    return Quick(check)


@Quick
def request(scene, text):
    line, body = text.split("\n", 1)
    scene.admin.api(*line.split(), raw=body)


@Quick
def answer(scene, text):
    """It shows the answer to the example before it."""
    assert_alike(text, scene.answer)


@Quick
def agent(scene, text):
    document = AGENT | parse_yaml(text)
    scene.admin.api(
        "PUT", f"/agents/{document.get('name', f'a{next(_numbers)}')}/document", document
    )


@Quick
def stale_save(scene, text):
    headers = {"Authorization": f"Bearer {scene.admin.token}", "If-Match": '"earlier"'}
    path, body = "/api/v1/agents/desk/document", {"description": "Your text"}
    assert_alike(text, Client().put(path, body, "application/json", headers=headers).json())


@Quick
def skill_file(scene, text):
    assert upload(scene.admin, "/skill-files", text, "SKILL.md").json()["updated"] == ["refunds"]


@Quick
def verdict(scene, text):
    assert verdict_in(text).score == json.loads(text)["score"]


@Quick
def case(scene, text):
    scene.admin.api("POST", "/suites", {"name": "stock", "agent": "desk"})
    assert scene.admin.api("POST", "/suites/stock/cases", raw=f"[{text}]")["created"] == 1


@Quick
def new_server(scene, text):
    scene.admin.api("POST", "/servers", json.loads(text) | {"name": "described"})


@Quick
def commands(scene, text):
    assert [list(each.open_variables) for each in parse_commands(text)] == [[], ["TICKETS_TOKEN"]]


@Quick
def embedded_chat(scene, text):
    request = RequestFactory().get("/")
    request.user = scene.admin.user
    page = engines["django"].from_string(text).render(request=request)
    assert '<agent-chat agent="desk@draft"' in page


@Quick
def scrape(scene, text):
    [job] = parse_yaml(text)["scrape_configs"]
    headers = {"Authorization": f"Bearer {scene.admin.token}"}
    assert b"agentconsole_redis_up 1" in Client().get(job["metrics_path"], headers=headers).content


@Quick
def job(scene, text):
    report, stored = Mock(id=7, title="Stock"), Mock()
    names = {"report": report, "Report": stored, "ask_for_summary": lambda caller, id: "Short."}
    try:
        exec(
            text,
            names | {"caller": scene.admin.caller, "mark_failed": Mock(), "mark_waiting": Mock()},
        )
        scene.studio.run_jobs()
    finally:
        KINDS.pop("summarize_report", None)
    stored.objects.filter(id=7).update.assert_called_once_with(summary="Short.")


@Quick
def handler(scene, text):
    scene.monkeypatch.setattr(handlers, "_HANDLERS", {})
    exec(text, {})
    event = json.loads(block("reference/output.md", '"conversation"'))
    assert handlers.installed_handlers()["reserve"](event) == {"reserved": "M8"}


@Quick
def entry_point(scene, text):
    [module] = tomllib.loads(text)["project"]["entry-points"][handlers.ENTRY_POINT_GROUP].values()
    assert block("reference/output.md", "@handler").startswith(f"# {module.replace('.', '/')}.py")


@Quick
def steps(scene, text):
    scene.studio.save(*parse_yaml(text))


@Quick
def http_steps(scene, text):
    secret = {"name": "shop", "value": "shop-key-4711", "origins": [scene.elsewhere]}
    scene.admin.api("POST", "/secrets", secret)
    steps.check(scene, text)


@Quick
def function_step(scene, text):
    with connection.cursor() as cursor:
        cursor.execute("CREATE SCHEMA shop")
        try:
            cursor.execute("CREATE FUNCTION shop.record_order(jsonb) RETURNS jsonb RETURN $1")
            scene.admin.api("POST", "/pg-functions", {"name": "shop.record_order"})
            steps.check(scene, text)
        finally:
            cursor.execute("DROP SCHEMA shop CASCADE")


@Quick
def handlers_event(scene, text):
    scene.monkeypatch.setitem(handlers.installed_handlers(), "echo", lambda event: event)
    run = scene.studio.run({"id": "echo", "handler": "echo", "input": {"part": "M8"}})
    assert_alike(text, run["result"])


@Quick
def condition(scene, text):
    scene.studio.save(
        {"id": "sort", "wait": 0}, {"id": "b", "needs": "sort", "wait": 0, **parse_yaml(text)}
    )


@Quick
def misspelling(scene, text):
    document = "steps:\n- id: a\n  wait: 1\n- id: b\n  wait: 1\n  neds: a\n"
    refused = scene.admin.refused(
        400, "PUT", "/workflows/a", raw=document, content_type="application/yaml"
    )
    assert text.strip() in refused


@Quick
def more_datasets(scene, text):
    catalog = parse_yaml(block("guides/query-business-data.md", "week_start"))
    catalog["datasets"] += parse_yaml(text)
    scene.admin.api("PUT", "/sources/ops", catalog)
    venues = upload(scene.admin, "/sources/ops/datasets/venues/rows", "id,region\nven_soho,london")
    assert venues.status_code == 201


@Quick
def query(scene, text):
    """With venues beside its weeks, it gives the receipt that later examples hold."""
    sent("POST", "/sources/ops/run_query").check(scene, text)
    body = json.loads(text)
    body["query"]["dimensions"].append({"kind": "field", "field": "venue.id", "id": "venue"})
    scene.receipt = scene.admin.api("POST", "/sources/ops/run_query", body)["executionReceipt"]


@Quick
def rejection(scene, text):
    body = block("reference/queries.md", '"aggregate"').replace(
        '"by": "week"', '"by": "wastedValue"'
    )
    assert scene.admin.api("POST", "/sources/ops/run_query", raw=body) == json.loads(text)


@Quick
def handed_scope(scene, text):
    jsonschema.validate(json.loads(text)["scope"], scope_schema(["ops"]))
