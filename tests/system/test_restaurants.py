"""The restaurant sample, from a first question to a dashboard and a delegated follow-up.

A script cannot copy a receipt out of a result, so the conversation has a turn for each such need.
"""

import json
from collections import Counter
from datetime import timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from django.utils import timezone

from agentconsole.sample.loading import load_sample
from agentconsole.sample.restaurants import SOURCE, TEAM, made_up_rows
from agents.runs.models import Run
from providers.tools.models import Listing
from tests.support.cast import Person
from tests.support.queries import aggregate, metric, predicate, records
from tests.support.scripted import call, script

ANALYST, INVESTIGATOR = "sample-restaurant-analyst", "sample-venue-investigator"
LONDON = ZoneInfo("Europe/London")
WEEK = {"kind": "timeBucket", "field": "wasteEvents.occurredAt", "grain": "week", "id": "week"}
VENUE = {"kind": "field", "field": "venue.name", "id": "venue"}
REASON = {"kind": "field", "field": "wasteEvents.reason", "id": "reason"}
DONE = {"text": "Done."}
CHART, DATASET = "Weekly waste — London", "wasteWeeklyLondon"


def waste(*dimensions, by, dir="asc", take=10):
    return aggregate(
        metric("sum", "wasteEvents.value", "wasted"),
        dataset="wasteEvents",
        where=predicate("wasteEvents.occurredAt", "inPrevious", unit="month"),
        dimensions=list(dimensions),
        order=[{"by": by, "dir": dir}],
        take=take,
    )


def retrieve(dataset, using, text, **keys):
    search = {"kind": "semantic", "using": using, "text": text, "accuracy": "approximate"}
    return {
        "version": "1",
        "mode": "retrieve",
        "from": dataset,
        "search": search,
        "take": 10,
    } | keys


def weekly_sums(*venues):
    """Of last month, in plain Python."""
    end = timezone.localdate(timezone=LONDON).replace(day=1)
    start, sums = (end - timedelta(days=1)).replace(day=1), Counter()
    for _, venue, moment, value, _, voided in made_up_rows(LONDON)["wasteEvents"]:
        if venue in venues and not voided and start <= (day := moment.date()) < end:
            sums[str(day - timedelta(days=day.weekday()))] += value
    return dict(sums)


def by_week(answer):
    return {row["week"]["start"]: Decimal(row["wasted"]) for row in answer["previewRows"]}


def answers_in(run):
    return [json.loads(s["result"]) for s in run["steps"] if s["kind"] == "tool" and not s["agent"]]


def test_the_whole_example(world, admin, door, library, scripted):
    world.model()
    load_sample(admin.caller)
    assert Listing.objects.get().listed_at
    library.run_jobs()
    chief, manager = Person("chief", "member", TEAM), Person("manager", "member", TEAM)
    for name, venues in [("chief", "*"), ("manager", ["ven_camden"])]:
        partitions = {"region": ["london"], "venue": venues}
        grant = {"capabilities": ["inventory", "orders", "incidents"], "partitions": partitions}
        admin.api("PUT", f"/sources/{SOURCE}/grants/{name}", grant)
    runs = []

    def turn(*steps):
        conversation = runs[0]["conversation"] if runs else None
        runs.append(door.run(chief, ANALYST, script(*steps, DONE), conversation))
        assert runs[-1]["status"] == "succeeded"
        return answers_in(runs[-1])

    # Discover, repair, verify, run and retrieve.
    weekly = waste(WEEK, by="week")
    last_month = predicate("incidentNotes.occurredAt", "inPrevious", unit="month")
    fridges = retrieve("incidentNotes", "incident_body", "spoiled stock fridge", where=last_month)
    described, rejected, explained, weeks, causes, notes, split = turn(
        call("describe_catalog", source=SOURCE, refs=["inventory"]),
        call("explain_query", query=waste(WEEK, by="wastedValue")),
        call("explain_query", query=weekly),
        call("run_query", query=weekly),
        call("run_query", query=waste(REASON, VENUE, by="wasted", dir="desc")),
        call("run_query", query=fridges),
        call("run_query", query=waste(WEEK, VENUE, by="week", take=50)),
    )
    assert [each["name"] for each in described["datasets"]] == ["venues", "wasteEvents"]
    assert described["scope"]["budgets"] == {"queries": 40, "rows": 50_000}
    (error,) = rejected["errors"]
    assert (error["code"], error["path"]) == ("unknown_order_alias", "/order/0/by")
    assert explained["status"] == "accepted" and "london" in " ".join(explained["notes"])
    assert by_week(weeks) == weekly_sums("ven_soho", "ven_camden", "ven_borough")
    assert [causes["previewRows"][0][key] for key in ("reason", "venue")] == ["spoilage", "Soho"]
    found = [(row["venueId"], row["rank"], row["taint"]) for row in notes["previewRows"]]
    assert found[:2] == [("ven_soho", rank, "untrusted_evidence") for rank in (1, 2)]
    assert notes["retrieval"]["embeddingSpec"] == "incident_body@2"
    assert "Soho" in chief.browser.get(f"/results/{causes['executionReceipt']}", follow=True).text

    # Remember, materialize, chart and propose.
    hypothesis = {
        "kind": "hypothesis",
        "statement": "Fridge 2 probably added to Soho's spoilage.",
        "confidence": "medium",
        "venueId": "ven_soho",
        "evidence": [{"executionReceipt": each["executionReceipt"]} for each in (causes, notes)],
        "limitations": ["Nothing has been compared since the repair."],
    }
    memory = {"dataset": "agent_memory", "records": [{"id": "fridge2", "value": hypothesis}]}
    bars = {"type": "bar", "x": "week", "y": ["wasted"], "series": "venue", "format": "money"}
    written, kept, charted, proposed = turn(
        call("put_records", **memory, mode="replace", idempotencyKey="memory-1"),
        call("materialize_dataset", name=DATASET, fromReceipt=split["executionReceipt"]),
        call("save_chart", artifact={"name": CHART, "dataset": DATASET, "presentation": bars}),
        call("propose_publication", dataset=DATASET, artifacts=[CHART], audience={"team": TEAM}),
    )
    assert (kept["version"], kept["rows"], charted["status"]) == (1, split["rowCount"], "ok")
    assert proposed["status"] == "pending_principal_confirmation"

    def dashboard(person):
        return json.dumps(person.api("GET", f"/dashboards/{TEAM}"))

    assert DATASET not in dashboard(manager)
    chief.api("POST", f"/publications/{proposed['proposal']}/approve")
    assert "Soho" in dashboard(chief)
    assert "Camden" in dashboard(manager) and "Soho" not in dashboard(manager)

    # Read the write, and delegate to an agent that tries to go further than it was told.
    watermark = written["writeReceipt"]["watermark"]
    errand = script(
        call("run_query", query=weekly),
        call("run_query", query=records("orders.takings", dataset="orders")),
        call("run_query", query=waste(VENUE, by="venue")),
        DONE,
    )
    scope = {
        "partitions": {"venue": ["ven_soho"]},
        "capabilities": ["inventory", "incidents"],
        "budgets": {"queries": 8},
        "minutes": 20,
    }
    remembered, after = turn(
        call("run_query", query=retrieve("agent_memory", "memories", "x", afterWrite=watermark)),
        call(INVESTIGATOR, question=errand, scope=scope),
        call("describe_catalog"),
    )
    assert remembered["previewRows"][0]["evidence"] == hypothesis["evidence"]
    child = Run.objects.get(parent=runs[-1]["id"])
    soho, orders, venues = answers_in(chief.api("GET", f"/runs/{child.id}"))
    assert by_week(soho) == weekly_sums("ven_soho")
    assert orders["errors"][0]["code"] == "unknown_dataset"
    assert [row["venue"] for row in venues["previewRows"]] == ["Soho"]
    assert after["scope"]["budgets"]["queries"] == 40 - 1 - 2
    assert [run["notes"] for run in runs[:2]] == [[], []]
    assert "ven_leeds" not in json.dumps([each["body"] for each in scripted.requests()])
