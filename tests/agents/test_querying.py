"""The key that binds an agent to a catalog, wherever an agent's keys go."""

import pytest

from agents.history.differences import differences
from agents.models import Agent
from knowledge.catalog.sources.services import save_source
from tests.agents.admin.test_agent_page import Tab
from tests.support.queries import CATALOG, grant

PATH = "/agents/desk/document"
USUAL = {"source": "ops", "capabilities": "*", "partitions": {}, "queries": 40, "rows": 50_000}
USUAL |= {"minutes": None, "writes": "allow"}


@pytest.fixture
def source(admin):
    return save_source(admin.caller, "ops", CATALOG)[0]


def bound(person):
    return person.api("GET", PATH)["catalog"]


def test_it_is_revised_compared_rolled_back_and_keeps_its_source(world, admin, source):
    world.agent(name="desk", catalog={"source": "ops", "partitions": {"region": ["london"]}})
    world.edit("desk", catalog={"queries": 3})
    london = USUAL | {"partitions": {"region": ["london"]}, "queries": 3}
    assert bound(admin) == london and admin.api("GET", "/sources/ops/used-by")["agents"] == ["desk"]
    admin.refused(409, "DELETE", "/sources/ops")
    for keys, named in [
        ({"source": "nope"}, "catalog.source"),
        ({"queries": -1}, "catalog.queries"),
        ({"minutes": 0}, "catalog.minutes"),
        ({"capabilities": "inventory"}, "catalog.capabilities"),
        ({"partitions": {"regoin": ["london"]}}, "You may name: employee, region"),
    ]:
        assert named in admin.refused(400, "PUT", PATH, {"catalog": keys})

    world.edit("desk", catalog=None)
    assert "catalog.source" in admin.refused(400, "PUT", PATH, {"catalog": {"rows": 1}})
    off, on, _ = (revision.spec for revision in Agent.objects.get().revisions.all())
    changes = {(each.label, each.after) for each in differences(off, on)}
    assert "catalog" not in off
    assert {("Catalog", "ops"), ("Catalog: partition region", "london")} < changes
    admin.api("POST", "/agents/desk/rollback", {"revision": 2})
    assert bound(admin) == london


def test_an_author_binds_only_what_they_may_name(world, admin, author, teammate, source):
    def refusal(person, **keys):
        return person.refused(400, "PUT", PATH, {"catalog": keys})

    world.agent(name="desk", by=author, organization="meridian")
    assert refusal(author, source="ops") == refusal(author, source="nil").replace("nil", "ops")
    assert "owner" in refusal(admin, source="ops")
    grant(admin, source, author, ["london"])
    world.edit("desk", by=author, catalog={"source": "ops", "capabilities": ["inventory"]})
    hidden, unknown = (refusal(author, capabilities=[name]) for name in ("payroll", "unicorn"))
    assert hidden == unknown.replace("unicorn", "payroll")
    assert "You may name: region." in refusal(author, partitions={"employee": []})
    assert "no grant" in refusal(teammate, capabilities="*")
    teammate.api("PUT", PATH, teammate.api("GET", PATH) | {"summary": "Unchanged reach."})


def test_the_panel_saves_what_it_shows(world, admin, source):
    tab = Tab(admin, world.agent(name="desk"))
    assert list(tab.save(catalog_source="ops", catalog_partitions="london")) == [
        "catalog_partitions"
    ]
    assert "There is no “town”" in tab.save(catalog_partitions="town: a")["catalog_partitions"]
    typed = 'region: london, "Bath, Spa"\r\n\r\nemployee:'
    assert tab.save(catalog_partitions=typed, catalog_capabilities="inventory, leases") == {}
    partitions = {"region": ["london", "Bath, Spa"], "employee": []}
    saved = USUAL | {"capabilities": ["inventory", "leases"], "partitions": partitions}
    assert bound(admin) == saved
    assert tab.save() == {} and Agent.objects.get().revisions.count() == 2
    assert tab.save(catalog_source="") == {} and bound(admin) is None
