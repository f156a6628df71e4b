import asyncio
import json
import logging
from pathlib import Path

import pytest
import redis
from django.test import Client
from django.utils import timezone

from agentconsole.monitoring.requests import observing
from agents.runs.leases import interrupt_abandoned
from agents.runs.models import Run
from agents.runs.opening import TurnRequest, open_turn
from agents.runs.turns import start_turn
from core.accounts.models import Token
from core.accounts.services import issue_token
from core.monitoring import totals
from core.monitoring.formats import JsonFormatter
from core.monitoring.ids import working_for
from core.monitoring.meters import meters, take_unshared
from tests.agents.chat.test_mcp import rpc
from tests.core.accounts.test_tokens import holding
from tests.support.console import submit
from tests.support.metrics import Scrape
from tests.support.scripted import script


@pytest.fixture
def scrape(admin):
    take_unshared()
    totals.blocking_redis().delete(totals.KEY)
    return lambda: Scrape(admin.send("GET", "/metrics"))


@pytest.fixture
def log(caplog):
    caplog.handler.setFormatter(JsonFormatter())
    for name in ("agentconsole.monitoring", "agents.runs.measuring"):
        caplog.set_level(logging.INFO, name)
    return lambda: [json.loads(line) for line in caplog.text.splitlines()]


def take_turn(person, agent, text):
    caller = person.caller

    async def turn():
        run = await start_turn(caller, TurnRequest(agent, text))
        await run.ended
        return str(run.id)

    return asyncio.run(turn())


def answer_to(path, headers=()):
    sent = []

    async def application(scope, receive, send):
        await send({"type": "http.response.start", "status": 404})

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "GET", "path": path, "headers": headers}
    asyncio.run(observing(application)(scope, None, send))
    return dict(sent[0]["headers"])[b"x-request-id"].decode()


def test_only_an_admin_reads_the_metrics_and_a_read_only_token_will_do(admin, author):
    assert Client().get("/api/v1/metrics").status_code == 401
    author.refused(403, "GET", "/metrics")
    token = issue_token(admin.caller, Token(name="prometheus", read_only=True))
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/openmetrics-text"}
    assert Scrape(Client().get("/api/v1/metrics", headers=headers))("redis_up") == 1


def test_a_token_for_the_metrics_opens_no_other_door(admin, author, world, door):
    scraper = holding(admin, metrics_only=True)
    assert Scrape(scraper.send("GET", "/metrics"))("redis_up") == 1
    assert "only read the metrics" in scraper.refused(403, "GET", "/users")
    assert door.chat(scraper, world.agent(), "Hi").status_code == 403
    assert rpc(door, scraper, "tools/list", {}).status_code == 403
    admin.refused(400, "PATCH", f"/tokens/{scraper.token_id}", {"metrics_only": False})
    asked = {"name": "prometheus", "metrics_only": True}
    assert "metrics_only" in author.refused(400, "POST", "/tokens", asked)
    submit(admin, "/admin/accounts/token/add/", user=admin.user.id, **asked)
    assert Token.objects.get(name="prometheus").allows == "Reading the metrics"


def test_runs_and_model_calls_are_counted_as_the_ledger_has_them(world, admin, scrape, log):
    priced = world.agent(model=world.model(input_usd_per_million="1", output_usd_per_million="2"))
    with working_for(request_id="r1"):
        run = take_turn(admin, priced, "Hello")
    take_turn(admin, priced, script({"status": 400}))
    take_turn(admin, world.agent(), "Hello")

    value, charges = scrape(), admin.api("GET", "/charges")["results"]
    for status in ("succeeded", "failed"):
        assert value("runs_total", agent=priced, mode="live", status=status) == 1
    assert value("run_duration_seconds_bucket", le="300.0") == 3
    assert value("run_duration_seconds_count") == value("model_calls_total") == len(charges) == 3
    assert value("model_tokens_total", direction="output") == sum(
        charge["output_tokens"] for charge in charges
    )
    costs = [float(each["cost_usd"]) for each in charges if each["cost_usd"] is not None]
    assert 0 < value("model_cost_usd_total") == pytest.approx(sum(costs))
    assert 0 < value("model_unpriced_calls_total") == 3 - len(costs)
    first = log()[0]
    assert (first["message"], first["request_id"], first["run_id"]) == ("Run succeeded", "r1", run)


def test_backlogs_are_read_from_the_database_and_a_lost_run_counts_once(world, admin, scrape):
    agent = world.agent()
    admin.api("POST", "/runs", {"agent": agent, "input": "Hello"})
    lost = open_turn(admin.caller, TurnRequest(agent, "Hello"))
    value = scrape()
    assert value("runs_unfinished", status="running") == 2
    assert value("jobs", queue="default", status="due") == 1
    assert value("job_wait_seconds", queue="default") > value("job_wait_seconds", queue="indexing")

    Run.objects.filter(id=lost.run_id).update(lease_expires_at=timezone.now())
    for _ in range(2):
        interrupt_abandoned(Run.objects.all())
    assert scrape()("runs_total", status="interrupted") == 1


def test_counts_wait_for_redis(scrape, monkeypatch, tmp_path):
    answer_to("/v1/models")
    with monkeypatch.context() as patch:
        patch.setattr(totals, "blocking_redis", lambda: redis.from_url(f"unix://{tmp_path}/none"))
        assert scrape()("redis_up") == 0
    answer_to("/v1/models")
    assert [scrape()("http_requests_total", door="openai", status="404") for _ in "12"] == [2, 2]


@pytest.mark.parametrize(("given", "is_kept"), [("a-1.B", True), ("a b", False), ("a" * 65, False)])
def test_a_request_is_logged_under_its_id_and_by_its_route(log, given, is_kept):
    request_id = answer_to("/sign-in/short-secret", [(b"x-request-id", given.encode())])
    (line,) = log()
    assert (request_id == given) is is_kept
    assert (line["request_id"], line["route"]) == (request_id, "/sign-in/<str:secret>")


def test_every_meter_is_documented():
    manual = (Path(__file__).parents[2] / "docs/reference/monitoring.md").read_text()
    names = [name.removeprefix("agentconsole_") for name in meters]
    assert names and [name for name in names if f"`{name}" not in manual] == []
