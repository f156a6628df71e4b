"""A catalog in each kind of run, and over /mcp."""

import json
from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from agents.models import Agent
from agents.runs.catalog.reading import WITHHELD
from agents.runs.models import Run
from evals.models import Case, Suite
from knowledge.catalog.models import Grant, LoggedQuery
from knowledge.catalog.sources.services import save_source
from tests.agents.chat.test_mcp import visit
from tests.support.queries import CATALOG, add_rows, grant, records, stock
from tests.support.records import claim, open_kitchen, search
from tests.support.scripted import call, script
from tests.support.web import note_codes

VENUES = records("venues.id", dataset="venues")
ASK = call("run_query", query=VENUES)
NOTES = {"name": "notes", "capability": "inventory", "writable": True}
NOTES |= {"fields": [{"name": "id", "kind": "id"}, {"name": "body", "kind": "text"}]}
TOWNS = {"name": "venues", "fields": [{"name": "id", "kind": "id"}]}
NOTE = {"dataset": "notes", "records": [{"id": "1", "value": {"body": "A"}}], "idempotencyKey": "k"}
PUT = call("put_records", source="ops", **NOTE)
FULL = pytest.mark.full
DONE = {"text": "Done."}


@pytest.fixture
def source(admin, member):
    stock(admin)
    source, _ = save_source(
        admin.caller, "ops", CATALOG | {"datasets": [*CATALOG["datasets"], NOTES]}
    )
    grant(admin, source, member, ["london", "north"])
    return source


@pytest.fixture
def analyst(world, source):
    model = world.model()

    def analyst(*steps, by=None, sub_agents=(), organization=None, also=(), **catalog):
        return world.agent(
            script(*steps, DONE),
            by=by,
            model=model,
            catalog=[{"source": "ops", **catalog}, *also],
            sub_agents=list(sub_agents),
            organization=organization,
            visibility="public",
        )

    return analyst


@pytest.fixture
def approve(member, run_jobs):
    def approve(run):
        (approval,) = member.api("GET", "/approvals?status=pending")["results"]
        member.api("POST", f"/approvals/{approval['id']}/approve")
        run_jobs()
        return member.api("GET", f"/runs/{run['id']}")

    return approve


def hand(child, **scope):
    return call(child, question="Go.", **({"scope": scope} if scope else {}))


def at_once(*steps):
    return {"calls": [each for step in steps for each in step["calls"]]}


def outcomes(agent):
    """Of its catalog calls: the ids of the rows, the first error's code, or else the status."""
    runs = Run.objects.filter(agent_name=agent).order_by("started_at")
    steps = [step for run in runs for step in run.steps if step.kind == "tool" and not step.agent]
    answers = [json.loads(step.result) for step in steps]
    return [
        sorted(row["id"] for row in each["previewRows"])
        if "previewRows" in each
        else each.get("errors", [{"code": each.get("status")}])[0]["code"]
        for each in answers
    ]


def offered(scripted):
    return {tool["function"]["name"] for tool in scripted.requests()[-1]["body"].get("tools", ())}


def notes_stored(admin):
    query = records("notes.id", dataset="notes")
    return admin.api("POST", "/sources/ops/run_query", {"query": query})["rowCount"]


def test_it_reads_what_the_caller_the_binding_and_the_owner_all_allow(
    analyst, source, door, admin, author, teammate, member, outsider, scripted
):
    mistake = call("run_query", query=VENUES | {"from": "salaries"})
    bound = analyst(ASK, mistake, partitions={"region": ["north", "wales"]}, writes="deny")
    run = door.run(member, bound, "Go.")
    assert outcomes(bound) == [["leeds"], "unknown_dataset"] and not run["notes"]
    assert "run_query" in offered(scripted) and "put_records" not in offered(scripted)
    assert LoggedQuery.objects.filter(run_id=run["id"], agent=bound, via="agent").count() == 2
    assert note_codes(door.run(outsider, bound, script(DONE))) == ["no_grant"]
    assert offered(scripted) == set()
    grant(admin, source, outsider, ["london"])
    assert note_codes(door.run(outsider, bound, "Go.")) == ["scope_empty"]
    assert outcomes(bound)[-2] == []

    grant(admin, source, author, ["london"])
    owned = analyst(ASK, by=author, organization="meridian")
    run = door.run(admin, owned, "Go.")
    assert outcomes(owned) == [["soho"]] and note_codes(run) == ["scope_narrowed"]
    read = [
        each.api("GET", f"/runs/{run['id']}")["steps"][1]["result"] for each in (author, teammate)
    ]
    assert "soho" in read[0] and read[1] == WITHHELD
    page = admin.browser.get(f"/admin/runs/run/{run['id']}/change/").text
    assert f'href="/results/{json.loads(read[0])["executionReceipt"]}' in page


def test_parallel_calls_keep_to_the_budgets(analyst, door, member):
    few_queries = analyst(at_once(*[ASK] * 5), budgets={"queries": 2})
    assert note_codes(door.run(member, few_queries, "Go.")) == ["budget_exhausted"]
    assert outcomes(few_queries).count("budget_exhausted") == 3

    Grant.objects.update(max_rows=5)
    few_rows = analyst(at_once(*[ASK] * 4))
    assert "budget_exhausted" in note_codes(door.run(member, few_rows, "Go."))
    assert outcomes(few_rows).count(["leeds", "soho"]) == 2


def test_a_sub_agent_keeps_to_what_it_is_handed_and_spends_its_parents(
    analyst, world, door, member
):
    deep = analyst(ASK, ASK, ASK)
    between = world.agent(script(hand(deep), DONE), sub_agents=[deep], visibility="public")
    lead = analyst(
        hand(between, partitions={"regoin": ["london"]}),
        hand(between, partitions={"region": ["wales"]}),
        hand(between, partitions={"region": ["london"]}, budgets={"queries": 2}),
        *[ASK, ASK],
        sub_agents=[between],
        budgets={"queries": 3},
    )
    steps = door.run(member, lead, "Go.")["steps"]
    assert "You may name: region." in steps[1]["result"]
    assert "You may hand on only: london, north." in steps[3]["result"]
    assert outcomes(deep) == [["soho"], ["soho"], "budget_exhausted"]
    assert outcomes(lead) == [["leeds", "soho"], "budget_exhausted"]


@FULL
def test_a_sub_agent_that_is_handed_nothing_gets_no_more_than_its_parent(analyst, door, member):
    child = analyst(ASK)
    door.run(
        member, analyst(hand(child), sub_agents=[child], partitions={"region": ["north"]}), "Go."
    )
    assert outcomes(child) == [["leeds"]]


def test_each_of_two_sources_keeps_its_own_terms(analyst, door, admin, member):
    annex, _ = save_source(admin.caller, "annex", {"datasets": [TOWNS, NOTES]})
    add_rows(annex, "venues", [("bath",)])
    admin.api("PUT", "/sources/annex/grants/member", {"capabilities": "*"})
    ops, far = (call("run_query", source=name, query=VENUES) for name in ("ops", "annex"))
    child = analyst(ops, far, also=[{"source": "annex"}])
    lead = analyst(
        *[ASK, far, far, ops, call("put_records", source="annex", **NOTE)],
        hand(child, source="ops", partitions={"region": ["london"]}),
        also=[{"source": "annex", "budgets": {"queries": 1}, "writes": "deny"}],
        sub_agents=[child],
    )
    door.run(member, lead, "Go.")
    assert outcomes(lead) == [
        "unknown_source",
        ["bath"],
        "budget_exhausted",
        ["leeds", "soho"],
        "unknown_source",
    ]
    assert outcomes(child) == [["soho"], "unknown_dataset"]


@FULL
def test_a_scope_that_a_sub_agent_cannot_use_is_noted(analyst, world, door, member):
    unbound = world.agent(script(DONE), visibility="public")
    lead = analyst(
        hand(unbound, minutes=5), call("describe_catalog"), sub_agents=[unbound], minutes=9
    )
    run = door.run(member, lead, "Go.")
    assert note_codes(run) == ["scope_unused"]
    expiry = datetime.fromisoformat(json.loads(run["steps"][3]["result"])["scope"]["expiry"])
    assert round((expiry - datetime.fromisoformat(run["started_at"])) / timedelta(minutes=1)) == 9


@pytest.mark.parametrize(
    ("meanwhile", "after"),
    [
        ("nothing", ["accepted", ["soho"], "budget_exhausted"]),
        pytest.param("the parent is narrowed", ["accepted", [], "budget_exhausted"], marks=FULL),
        pytest.param("it expires", ["scope_expired"] * 3, marks=FULL),
        ("the grant is revoked and given again", None),
    ],
)
def test_a_handed_scope_outlasts_an_approval(
    analyst, source, world, door, admin, member, approve, monkeypatch, meanwhile, after
):
    child = analyst(ASK, PUT, ASK, ASK, writes="approve")
    scope = {"partitions": {"region": ["london"]}, "budgets": {"queries": 2}, "minutes": 20}
    lead = analyst(hand(child, **scope), sub_agents=[child])
    run = door.run(member, lead, "Go.")
    assert (run["status"], notes_stored(admin)) == ("waiting", 0)
    if meanwhile == "the parent is narrowed":
        world.edit(lead, catalog=[{"source": "ops", "partitions": {"region": ["north"]}}])
    elif meanwhile == "it expires":
        now = timezone.now
        monkeypatch.setattr(timezone, "now", lambda: now() + timedelta(minutes=21))
    elif after is None:
        admin.api("DELETE", "/sources/ops/grants/member")
        grant(admin, source, member, "*")
    run = approve(run)
    if after:
        assert outcomes(child) == [["soho"], *after]
    else:
        assert "scope_revoked" in note_codes(run)
        assert LoggedQuery.objects.filter(agent=child).count() == 1
    assert notes_stored(admin) == (bool(after) and after[0] == "accepted")


def test_evals_and_replays_write_nothing(analyst, door, admin, run_jobs, scripted):
    name = analyst(ASK, PUT)
    agent = Agent.objects.get(name=name)
    suite = Suite.objects.create(
        name="s", owner=admin.user, agent=agent, live_tools=["put_records"]
    )
    Case.objects.create(suite=suite, input="Go.", expected={"contains": ["Done"]})
    admin.api("POST", "/suites/s/runs", {})
    run_jobs()
    assert outcomes(name) == [["leeds", "soho"], "rehearsal"]
    assert LoggedQuery.objects.get().via == "eval" and notes_stored(admin) == 0

    door.run(admin, name, "Go.")
    logged, tools = LoggedQuery.objects.count(), offered(scripted)
    started = admin.api("POST", f"/agents/{name}/replays", {"last": 1})
    run_jobs()
    assert admin.api("GET", f"/replays/{started['id']}")["same"] == 1
    assert (LoggedQuery.objects.count(), offered(scripted)) == (logged, tools)


def test_mcp_offers_the_operations_under_the_callers_grant(source, door, admin, member, outsider):
    grant(admin, source, member, ["london"])

    async def work(client):
        listed = {tool.name: tool for tool in (await client.list_tools()).tools}
        asked = [
            {"query": VENUES},
            {"source": "ops", "query": {}},
            {"source": "x", "query": VENUES},
        ]
        return listed, [await client.call_tool("run_query", each) for each in asked]

    listed, (answered, rejected, elsewhere) = visit(door, member, work)
    assert listed["run_query"].input_schema["properties"]["source"]["enum"] == ["ops"]
    assert answered.structured_content["previewRows"] == [{"id": "soho"}] and not answered.is_error
    assert rejected.is_error and rejected.structured_content["status"] == "rejected"
    assert elsewhere.structured_content["errors"][0]["code"] == "unknown_source"
    listed, (_, named, unknown) = visit(door, outsider, work)
    assert not listed and named.is_error and named.content == unknown.content


def test_mcp_searches_writes_and_draws(embedding_model, door, admin, member):
    grant(admin, open_kitchen(admin), member, ["london"])

    async def work(client):
        async def ask(operation, **arguments):
            return (await client.call_tool(operation, arguments)).structured_content

        put = await ask("put_records", dataset="memory", records=[claim("a")], idempotencyKey="k")
        after = put["writeReceipt"]["watermark"]
        found = await ask("run_query", query=search("warm", "memory", "claims", afterWrite=after))
        kept = await ask("materialize_dataset", name="hits", fromReceipt=found["executionReceipt"])
        table = {"name": "Hits", "dataset": "hits", "presentation": {"type": "table"}}
        drawn = await ask("save_chart", artifact=table)
        team = {"team": "meridian"}
        asked = await ask("propose_publication", dataset="hits", artifacts=["Hits"], audience=team)
        return found, kept, drawn, asked

    found, kept, drawn, proposed = visit(door, member, work)
    assert [(row["id"], row["taint"]) for row in found["previewRows"]] == [
        ("a", "untrusted_evidence")
    ]
    assert (kept["rows"], drawn["status"]) == (1, "ok")
    assert proposed["status"] == "pending_principal_confirmation"
    assert member.api("GET", "/dashboards/meridian")["panels"] == []
