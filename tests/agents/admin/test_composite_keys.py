"""Skills, sub-agents, the contract and its action on the agent page; and the list's filters."""

import json

import pytest

from agents.models import Agent
from tests.agents.admin.test_agent_page import LIST, Tab, document, page_of
from tests.agents.test_links import EXTRACTOR, NOWHERE, skill

PROPERTIES = {"total": {"type": "number", "minimum": 1.0}, "due": {"type": "string"}}


@pytest.fixture
def desk(world, author):
    skill(author, "tone")
    world.server(NOWHERE, "parts")
    for name in ("scout", "judge"):
        world.agent(name=name, by=author)
    return world.agent(name="desk", by=author, organization="meridian")


def test_the_keys_are_set_kept_and_cleared(author, desk):
    tab, before = Tab(author, desk), document(author)
    assert not tab.save(
        **{"skills": "tone match", "sub_agents": "scout\r\njudge", "category": "extractor"},
        **{"extracts_origin": "mail", "extracts_doctype": "bill"},
        **{"action_kind": "tool", "action_target": "parts.order"},
        output_schema=json.dumps({"properties": PROPERTIES, "required": ["due"]}),
    )
    assert document(author) == before | EXTRACTOR | {
        "skills": [{"name": "tone", "load": "match"}],
        "sub_agents": ["scout", "judge"],
        "chained_action": {"kind": "tool", "target": "parts.order"},
        "properties": PROPERTIES,
        "required": ["due"],
    }
    assert not tab.save()
    assert Agent.objects.get(name=desk).revisions.count() == 2

    reordered = dict(reversed(PROPERTIES.items()))
    assert not tab.save(output_schema=json.dumps({"properties": reordered}))
    assert list(document(author)["properties"]) == ["due", "total"]
    emptied = dict.fromkeys(["skills", "sub_agents", "output_schema", "action_kind"], "")
    assert not tab.save(**emptied, category="assistant")
    assert document(author) == before


def test_a_refusal_stands_at_its_field(author, desk):
    contract = {"output_schema": json.dumps({"properties": PROPERTIES})}
    for field, edits in [
        ("skills", {"skills": "missing always"}),
        ("skills", {"skills": "tone sometimes"}),
        ("sub_agents", {"sub_agents": "missing"}),
        ("category", {"category": "extractor"}),
        ("output_schema", {"output_schema": "{"}),
        ("output_schema", {"output_schema": "[1]"}),
        ("output_schema", {"output_schema": '{"colour": "red"}'}),
        ("output_schema", {"output_schema": '{"required": ["total"]}'}),
        ("action_kind", {"action_kind": "tool", "action_target": "parts.order"}),
        ("action_target", {"action_kind": "tool", "action_target": "", **contract}),
        ("action_target", {"action_kind": "tool", "action_target": "no.order", **contract}),
        ("extracts_doctype", {"category": "extractor", "extracts_origin": "mail", **contract}),
    ]:
        assert list(Tab(author, desk).save(**edits)) == [field], edits
    assert Agent.objects.get(name=desk).revisions.count() == 1


def test_a_stale_tab_overwrites_no_link_or_half_of_a_pair_unseen(world, author, desk):
    world.edit(desk, **EXTRACTOR)
    stale = Tab(author, desk)
    world.edit(desk, sub_agents=["scout"], extracts={"origin": "scans", "doctype": "bill"})
    errors = stale.save(sub_agents="judge", extracts_doctype="receipt")
    assert errors.keys() == {"sub_agents", "extracts_origin"}
    assert not stale.save()
    assert document(author)["extracts"] == {"origin": "scans", "doctype": "receipt"}


def test_only_editors_manage_it_and_the_list_filters(world, author, outsider, desk):
    def listed(query=""):
        return [str(row) for row in author.browser.get(LIST + query).context["cl"].result_list]

    def press(person, button):
        return person.browser.post(page_of(desk).replace("change", button), follow=True)

    world.edit(desk, visibility="public", tags=["parts"], category="router")
    for button in ("duplicate", "archive", "restore"):
        assert press(outsider, button).status_code == 403
    assert outsider.browser.get(page_of(desk).replace("change", "download")).status_code == 403
    for query in ("?tag=parts", "?category__exact=router", "?visibility__exact=public", "?q=DES"):
        assert listed(query) == [desk]
    assert press(author, "duplicate").context["agent"].name == "desk-copy"
    assert "Restore" in press(author, "archive").text
    assert (listed("?q=desk"), listed("?archived=yes")) == (["desk-copy"], [desk])
    assert desk in listed("?archived=all")
    assert ">desk<" not in author.browser.get("/admin/").text
    press(author, "restore")
    assert desk in listed()
