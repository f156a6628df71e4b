"""The key that binds an agent to a catalog, wherever an agent's keys go."""

import pytest

from agents.history.differences import differences
from agents.models import Agent
from knowledge.catalog.sources.services import save_source
from tests.agents.admin.test_agent_page import Tab
from tests.support.queries import CATALOG, grant

PATH = "/agents/desk/document"
USUAL = {"source": "ops", "capabilities": "*", "partitions": {}, "minutes": None, "writes": "allow"}
USUAL |= {"budgets": {"queries": 40, "rows": 50_000}}


@pytest.fixture
def source(admin):
    return save_source(admin.caller, "ops", CATALOG)[0]


def bound(person):
    return person.api("GET", PATH)["catalog"]


def test_it_is_revised_compared_rolled_back_and_keeps_its_source(world, admin, source):
    save_source(admin.caller, "annex", CATALOG)
    london = {"source": "ops", "partitions": {"region": ["london"]}, "budgets": {"queries": 3}}
    world.agent(name="desk", catalog=[london, {"source": "annex"}])
    both = [
        USUAL | london | {"budgets": {"queries": 3, "rows": 50_000}},
        USUAL | {"source": "annex"},
    ]
    assert bound(admin) == both and admin.api("GET", "/sources/ops/used-by")["agents"] == ["desk"]
    admin.refused(409, "DELETE", "/sources/ops")
    for keys, named in [
        ({"source": "nope"}, "catalog[1].source"),
        ({"source": "annex"}, "listed twice"),
        ({"budgets": {"queries": -1}}, "catalog[1].budgets.queries"),
        ({"minutes": 0}, "catalog[1].minutes"),
        ({"capabilities": "inventory"}, "catalog[1].capabilities"),
        ({"partitions": {"regoin": ["london"]}}, "You may name: employee, region"),
    ]:
        catalog = [{"source": "annex"}, {"source": "ops"} | keys]
        assert named in admin.refused(400, "PUT", PATH, {"catalog": catalog})

    world.edit("desk", catalog=[])
    off, on = (revision.spec for revision in Agent.objects.get().revisions.all())
    changes = {(each.label, each.after) for each in differences(off, on)}
    assert "catalog" not in off
    assert {
        ("Source annex", "Read and write"),
        ("Source ops: partition region", "london"),
    } < changes
    admin.api("POST", "/agents/desk/rollback", {"revision": 1})
    assert bound(admin) == both


def test_an_author_binds_only_what_they_may_name(world, admin, author, teammate, source):
    def refusal(person, **keys):
        return person.refused(400, "PUT", PATH, {"catalog": [{"source": "ops"} | keys]})

    world.agent(name="desk", by=author, organization="meridian")
    assert refusal(author) == refusal(author, source="nil").replace("nil", "ops")
    assert "owner" in refusal(admin)
    grant(admin, source, author, ["london"])
    world.edit("desk", by=author, catalog=[{"source": "ops", "capabilities": ["inventory"]}])
    hidden, unknown = (refusal(author, capabilities=[name]) for name in ("payroll", "unicorn"))
    assert hidden == unknown.replace("unicorn", "payroll")
    assert "You may name: region." in refusal(author, partitions={"employee": []})
    assert "no grant" in refusal(teammate, capabilities="*")
    teammate.api("PUT", PATH, teammate.api("GET", PATH) | {"summary": "Unchanged reach."})


@pytest.mark.full
def test_the_panel_saves_what_it_shows(world, admin, source):
    tab, prefix = Tab(admin, world.agent(name="desk")), f"catalog-{source.id}-"

    def save(**edits):
        errors = tab.save(**{prefix + key: value for key, value in edits.items()})
        return {name.removeprefix(prefix): said for name, said in errors.items()}

    assert list(save(writes="allow", partitions="london")) == ["partitions"]
    assert "There is no “town”" in save(partitions="town: a")["partitions"]
    typed = 'region: london, "Bath, Spa"\r\n\r\nemployee:'
    assert save(partitions=typed, capabilities="inventory, leases", rows="") == {}
    partitions = {"region": ["london", "Bath, Spa"], "employee": []}
    saved = USUAL | {"capabilities": ["inventory", "leases"], "partitions": partitions}
    assert bound(admin) == [saved]
    assert save() == {} and Agent.objects.get().revisions.count() == 2
    assert save(writes="") == {} and bound(admin) == []

    for name in ("annex", "spare"):  # while the page is open
        save_source(admin.caller, name, CATALOG)
    world.edit("desk", catalog=[saved | {"source": "annex"}])
    assert save(writes="deny") == {}
    assert bound(admin) == [saved | {"source": "annex"}, USUAL | {"writes": "deny"}]
