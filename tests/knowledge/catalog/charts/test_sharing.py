"""From a receipt to a team's dashboard."""

import copy
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from core.accounts.caller import Caller
from core.accounts.models import AuditEntry
from core.errors import Forbidden
from knowledge.catalog.access import scope_for
from knowledge.catalog.definition import Catalog, SourceSpec
from knowledge.catalog.models import DerivedDataset, LoggedQuery
from knowledge.catalog.operations import OPERATIONS
from knowledge.catalog.scope import Scope, Use
from knowledge.catalog.sources.services import save_source
from tests.support.cast import Person
from tests.support.console import words
from tests.support.queries import (
    ANCHOR,
    CATALOG,
    WEEKLY,
    add_rows,
    aggregate,
    grant,
    metric,
    predicate,
    records,
    stock,
)
from tests.support.records import claim, put, save, search

BARS = {"type": "bar", "x": "week", "y": ["wasted"], "format": "money"}
LATE = ("7", datetime(2026, 7, 8, tzinfo=UTC), Decimal(100), None, "soho", None)
TOTAL = aggregate(metric("sum", "weekly.wasted"), dataset="weekly")


@pytest.fixture
def ops(admin, member):
    source = stock(admin)
    grant(admin, source, member, "*", ["inventory", "leases"])
    return source


def ask(person, operation, **arguments):
    return person.api("POST", f"/sources/ops/{operation}", arguments)


def fault(answer):
    [error] = answer["errors"]
    return error["code"], error["path"], error["alternatives"]


def materialize(person, query=WEEKLY, name="weekly", **more):
    receipt = ask(person, "run_query", query=query, anchor=ANCHOR)["executionReceipt"]
    return ask(person, "materialize_dataset", name=name, fromReceipt=receipt, **more)


def chart(person, presentation=BARS, dataset="weekly", **more):
    artifact = {"name": "Weekly waste", "dataset": dataset, "presentation": presentation}
    return ask(person, "save_chart", artifact=artifact, **more)


def propose(person, *artifacts, dataset="weekly", team="meridian"):
    proposal = {"dataset": dataset, "artifacts": artifacts, "audience": {"team": team}}
    return ask(person, "propose_publication", **proposal)


def publish(person, *artifacts, **more):
    proposal = propose(person, *artifacts, **more)["proposal"]
    return person.api("POST", f"/publications/{proposal}/approve")["id"]


def total(person):
    answer = ask(person, "run_query", query=TOTAL)
    return answer["previewRows"][0]["n"] if answer["status"] == "ok" else fault(answer)[0]


def shown(person):
    panels = person.api("GET", "/dashboards/meridian")["panels"]
    return [[row.get("wasted") for row in panel["result"]["rows"]] for panel in panels]


def colleague(admin, source, name, *reach):
    person = Person(name, "member", "meridian")
    grant(admin, source, person, *reach)
    return person


def test_a_receipt_becomes_versions_at_its_own_anchor(ops, member):
    ran = ask(member, "run_query", query=WEEKLY, anchor=ANCHOR)
    asked = {"name": "weekly", "fromReceipt": ran["executionReceipt"], "idempotencyKey": "one"}
    first = ask(member, "materialize_dataset", **asked)
    assert (first["version"], first["rows"], first["provenance"]["anchor"]) == (1, 2, ANCHOR)
    assert first["schema"] == ran["schema"] and "75.00" not in str(first)

    add_rows(ops, "waste", [LATE])
    assert ask(member, "materialize_dataset", **asked) == first
    assert total(member) == "75.30"
    reused = ask(member, "materialize_dataset", **asked | {"name": "other"})
    assert fault(reused)[0] == "idempotency_conflict"
    assert ask(member, "materialize_dataset", **asked | {"idempotencyKey": "two"})["version"] == 2
    assert total(member) == "175.30"

    latest, earlier = member.listed("/derived-datasets", "id")
    assert member.api("GET", f"/derived-datasets/{earlier}/rows")["rows"] == ran["previewRows"]
    member.api("DELETE", f"/derived-datasets/{latest}")
    assert not DerivedDataset.objects.exists()


def test_it_is_described_explained_and_queried_like_any_dataset(ops, member):
    every_kind = records("waste.id", "waste.at", "waste.value", "waste.reason", "waste.voided")
    materialize(member, every_kind, "events")
    materialize(member)
    listed = [each["name"] for each in ask(member, "describe_catalog")["datasets"]]
    assert listed == ["venues", "waste", "events", "weekly"]

    again = records(*(name.replace("waste", "events") for name in every_kind["select"]))
    assert (
        ask(member, "run_query", query=again | {"from": "events"})["previewRows"]
        == ask(member, "run_query", query=every_kind)["previewRows"]
    )
    later = predicate("weekly.week", "gte", value="2026-07-06")
    query = records("weekly.wasted", dataset="weekly", where=later)
    assert "weekly@1" in ask(member, "explain_query", query=query)["notes"][0]
    ran = ask(member, "run_query", query=query)
    assert ran["previewRows"] == [{"wasted": "75.00"}]
    assert ask(member, "run_receipt", receipt=ran["executionReceipt"])["rowCount"] == 1
    misspelt = ask(member, "run_query", query=query | {"from": "weeky"})
    assert fault(misspelt) == ("unknown_dataset", "/from", listed)


def test_a_dataset_of_a_dataset_keeps_its_version_and_its_policy(ops, admin, member):
    londoner = colleague(admin, ops, "londoner", ["london"])
    clerk = colleague(admin, ops, "clerk", "*", ["payroll"])
    materialize(member)
    in_london = materialize(londoner) and total(londoner)
    materialize(
        member, aggregate(metric("sum", "weekly.wasted", "wasted"), dataset="weekly"), "all"
    )
    materialize(member, aggregate())  # a later version, with other columns
    publish(member, dataset="all")
    assert in_london != "75.30"
    assert (shown(member), shown(londoner), shown(clerk)) == ([["75.30"]], [[in_london]], [])

    again = records("all.wasted", dataset="all")
    assert [materialize(member, again, "all")["version"] for _ in range(2)] == [2, 3]
    assert fault(materialize(member, again, "all"))[0] == "not_materializable"
    DerivedDataset.objects.filter(name="weekly").delete()
    assert "is deleted" in str(member.api("GET", "/dashboards/meridian"))


def test_each_step_rejects_with_what_would_do(ops, member):
    forged = ask(member, "materialize_dataset", name="weekly", fromReceipt="er_v1.a")
    assert fault(forged)[:2] == ("invalid_receipt", "/fromReceipt")
    assert fault(materialize(member, name="waste"))[0] == "name_taken"
    assert materialize(member, name="salaries")["version"] == 1  # a hidden name is not given away
    assert fault(chart(member)) == ("unknown_dataset", "/artifact/dataset", ["salaries"])
    materialize(member)
    misfit = chart(member, BARS | {"y": ["value"]})
    assert fault(misfit) == ("unknown_column", "/artifact/presentation/y/0", ["wasted"])
    assert chart(member, idempotencyKey="a") == chart(member, idempotencyKey="a")
    assert fault(chart(member, {"type": "table"}, idempotencyKey="a"))[0] == "idempotency_conflict"
    assert fault(propose(member, "Waste")) == ("unknown_chart", "/artifacts/0", ["Weekly waste"])
    Person("far", "member", "elsewhere")
    assert fault(propose(member, team="elsewhere"))[2] == ["meridian"]
    materialize(member, aggregate())
    assert fault(propose(member, "Weekly waste"))[0] == "outdated_chart"


@pytest.mark.full
def test_a_search_is_kept_with_its_ranks(embedding_model, ops, admin, member):
    save(admin)
    londoner = colleague(admin, ops, "londoner", ["london"], ["inventory", "leases"])
    written = put(member, claim("a", "Fridge", venueId="leeds"), claim("b", "Fridge door seal"))
    after = written["writeReceipt"]["watermark"]
    materialize(member, search("Fridge", "memory", "claims", afterWrite=after), "hits")
    publish(member, dataset="hits")
    ranks = records("hits.id", "hits.rank", dataset="hits")
    assert [ask(each, "run_query", query=ranks)["previewRows"] for each in (member, londoner)] == [
        [{"id": "a", "rank": 1}, {"id": "b", "rank": 2}],
        [{"id": "b", "rank": 1}],
    ]
    assert "Fridge door seal" in londoner.browser.get("/dashboards/", follow=True).text


def test_written_records_are_kept(ops, admin, member):
    save(admin)
    written = put(member, claim("a", limitations=["One week"]))["writeReceipt"]
    query = records("memory.limitations", dataset="memory", afterWrite=written["watermark"])
    materialize(member, query, "kept")
    kept = ask(member, "run_query", query=records("kept.limitations", dataset="kept"))
    assert kept["previewRows"] == [{"limitations": ["One week"]}]


def test_a_dataset_named_like_a_hidden_one_opens_no_edge_to_it(ops, admin, member):
    hidden = copy.deepcopy(CATALOG)
    hidden["datasets"][0]["capability"] = "payroll"
    save_source(admin.caller, "ops", hidden)
    materialize(member, name="venues")
    waste, venues = ask(member, "describe_catalog")["datasets"]
    assert "edges" not in waste and venues["fields"][0]["name"] == "week"


def test_each_viewer_gets_what_their_own_scope_allows(ops, admin, member, outsider):
    peer = colleague(admin, ops, "peer", ["london", "north", "south"])
    londoner = colleague(admin, ops, "londoner", ["london"])
    southerner = colleague(admin, ops, "southerner", ["south"])
    clerk = colleague(admin, ops, "clerk", "*", ["payroll"])
    stranger = Person("stranger", "member", "meridian")
    grant(admin, ops, outsider, "*")
    grant(admin, ops, member, ["london", "north"])
    materialize(member)
    chart(member)
    proposed = propose(member, "Weekly waste")
    assert proposed["status"] == "pending_principal_confirmation"
    path = f"/publications/{proposed['proposal']}"
    assert member.api("GET", path)["audience"] == {
        **dict.fromkeys(["member", "peer"], "all"),
        "londoner": "part",
        **dict.fromkeys(["southerner", "clerk", "stranger"], "nothing"),
    }
    assert (shown(peer), total(peer)) == ([], "unknown_dataset")
    peer.refused(404, "POST", f"{path}/approve")
    admin.refused(403, "POST", f"{path}/approve")

    grant(admin, ops, member, ["london"])
    assert "no longer see all" in member.refused(409, "POST", f"{path}/approve")
    grant(admin, ops, member, ["london", "north"])

    member.api("POST", f"{path}/approve")
    add_rows(ops, "waste", [LATE])
    assert (shown(peer), total(peer)) == ([["0.30", "75.00"]], "75.30")
    assert (shown(londoner), total(londoner)) == ([["0.30", "105.00"]], "105.30")
    assert LoggedQuery.objects.get(via="dashboard").username == "londoner"
    assert shown(southerner) == shown(clerk) == shown(stranger) == []
    assert total(southerner) == total(clerk) == total(outsider) == "unknown_dataset"
    assert "weekly" not in str(ask(clerk, "describe_catalog")) + words(
        clerk.browser.get("/dashboards/")
    )
    outsider.refused(404, "GET", "/dashboards/meridian")
    page = words(londoner.browser.get("/dashboards/"))
    assert "Recomputed for your scope" in page and "£105.00" in page and "£75.00" not in page

    narrower = scope_for(peer.caller, ops).narrowed(partitions={"region": ["north"]})
    answer = OPERATIONS["run_query"].perform(narrower, {"query": TOTAL})
    assert answer["previewRows"] == [{"n": "70.00"}]
    assert fault(propose(peer))[0] == "unknown_dataset"  # it is not theirs to pass on


def test_it_keeps_the_strictest_policy_of_what_it_read_even_a_later_one(ops, admin, member):
    peer = colleague(admin, ops, "peer", "*")
    materialize(member, WEEKLY | {"where": predicate("venue.rent", "isNull")}, "rented")
    materialize(member)
    publish(member, dataset="rented")
    publish(member)
    assert (len(shown(member)), len(shown(peer))) == (2, 1)

    stricter = copy.deepcopy(CATALOG)
    stricter["datasets"][1]["fields"][2]["capability"] = "leases"
    save_source(admin.caller, "ops", stricter)
    [panel] = peer.api("GET", "/dashboards/meridian")["panels"]
    assert (panel["result"], panel["error"]["code"]) == (None, "catalog_changed")
    assert total(peer) == "unknown_dataset" and len(shown(member)) == 2


def test_only_what_was_approved_is_shared_until_it_is_taken_back(ops, admin, member):
    peer = colleague(admin, ops, "peer", "*")
    materialize(member)
    first = publish(member)
    assert propose(member) == {"status": "published", "proposal": first}
    add_rows(ops, "waste", [LATE])
    materialize(member)
    stale = propose(member)["proposal"]
    chart(member)
    assert propose(member, "Weekly waste") == propose(member, "Weekly waste")
    assert "replaced" in member.refused(409, "POST", f"/publications/{stale}/approve")
    assert total(peer) == "75.30"
    # Of the approved, the replaced and the waiting proposal, only the last still asks to be read.
    assert member.listed("/notices", "read") == [False, True, True]

    second = publish(member, "Weekly waste")
    assert (shown(peer), total(peer)) == ([["0.30", "175.00"]], "175.30")
    materialize(peer)
    taken = propose(peer)["proposal"]
    assert "another name" in peer.refused(409, "POST", f"/publications/{taken}/approve")
    assert peer.api("POST", f"/publications/{taken}/deny")["status"] == "denied"
    dataset = member.listed("/derived-datasets", "id")[0]
    assert "Unpublish" in member.refused(409, "DELETE", f"/derived-datasets/{dataset}")
    admin.api("POST", f"/publications/{second}/unpublish")
    assert shown(peer) == []
    entry = AuditEntry.objects.filter(kind="publication").latest("id")
    assert (entry.actor, entry.subject) == ("admin", "weekly@2 to meridian")
    admin.api("DELETE", "/sources/ops")


@pytest.mark.full
def test_a_member_reviews_and_approves_from_the_inbox(ops, admin, member):
    colleague(admin, ops, "londoner", ["london"])
    materialize(member)
    drawing = f"/dashboards/charts/{chart(member)['chart']}"
    review = f"/dashboards/publications/{propose(member, 'Weekly waste')['proposal']}"
    assert member.browser.get("/chat/approvals/count").json() == {"count": 1}
    assert review in member.browser.get("/chat/approvals").text
    assert member.listed("/notices", "title") == ["Publish weekly to meridian?"]
    page = words(member.browser.get(review))
    assert "Shown only their own part londoner" in page and "£75.00" in page

    assert "You published weekly@1" in words(
        member.browser.post(review, {"decision": "approve"}, follow=True)
    )
    assert review in member.browser.get("/chat/approvals?decided").text
    assert "£75.00" in member.browser.get(drawing).text
    assert "someone else" in admin.browser.get(drawing).text
    assert "Weekly waste" in member.browser.get("/dashboards/datasets").text
    deleting = f"/dashboards/datasets/{DerivedDataset.objects.get().pk}/delete"
    assert "Unpublish it first" in member.browser.post(deleting, follow=True).text
    admin.api("DELETE", "/sources/ops/grants/member")
    for path in (drawing, review, "/dashboards/datasets"):
        assert "Your scope does not reach" in (text := member.browser.get(path).text)
        assert "75.00" not in text
    member.browser.post(review, {"decision": "unpublish"})
    assert "You deleted weekly" in member.browser.post(deleting, follow=True).text


@pytest.mark.parametrize("name", ["materialize_dataset", "save_chart", "propose_publication"])
def test_evals_and_replays_are_refused(name):
    source = SourceSpec(1, "ops", "key", 1, Catalog())
    scope = replace(Scope.whole(source, Caller(1, "admin", "admin")), use=Use(is_rehearsal=True))
    with pytest.raises(Forbidden, match="writes and publishes nothing"):
        OPERATIONS[name].perform(scope, {})


def test_a_published_name_is_taken_only_for_those_who_can_see_it(
    ops, admin, member, author, teammate
):
    grant(admin, ops, author, ["north"])
    grant(admin, ops, teammate, ["london"])
    for person in (author, teammate):
        assert materialize(person)["version"] == 1
        publish(person)

    assert author.listed("/publications", "status") == ["published"]
    materialize(member)
    proposal = propose(member)["proposal"]
    assert "Use another name" in member.refused(409, "POST", f"/publications/{proposal}/approve")
