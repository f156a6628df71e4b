"""The keys for summaries, memories and state, wherever an agent's keys go."""

import pytest

from agents.history.differences import differences
from agents.models import Agent, PushRecord
from agents.services.conflicts import LATER_KEYS, EditConflict, State, fingerprint
from agents.services.pushes import push_documents
from knowledge.state.models import Namespace
from tests.agents.admin.test_agent_page import Tab

PATH = "/agents/desk/document"
UNSET = {"views": None, "rows": None, "chars": None, "approve": False}


def keys_of(person, name="desk"):
    document = person.api("GET", f"/agents/{name}/document")
    return document["context_policy"]["summarizer"], document["memory"], document["state"]


def test_presence_is_the_switch_and_what_is_left_out_stays(world, author):
    world.agent(name="desk", by=author, memory={}, state={"namespace": "desk", "rows": 2})
    world.edit("desk", memory={}, state={"chars": 0})
    state = UNSET | {"namespace": "desk", "rows": 2, "chars": 0}
    assert keys_of(author) == (None, {"top_k": 5}, state)
    for keys, named in [
        *(
            ({"state": {"namespace": n}}, "state.namespace")
            for n in ("A", "1x", "", "a\n", "n" * 33)
        ),
        ({"state": {"view": 4}}, "state.view"),
        ({"state": {"rows": -1}}, "state.rows"),
        ({"memory": {"top_k": 0}}, "memory.top_k"),
        ({"context_policy": {"summarize_after_messages": -1}}, "context_policy.summarize_after"),
        ({"context_policy": {"summarizer": "nobody"}}, "context_policy.summarizer"),
        ({"context_policy": {"summarizer": "desk"}}, "context_policy.summarizer"),
    ]:
        assert named in author.refused(400, "PUT", PATH, keys)

    author.api("PATCH", "/agents/desk", {"memory": None, "state": None})
    assert keys_of(author) == (None, None, None)
    assert "state.namespace" in author.refused(400, "PUT", PATH, {"state": {"rows": 1}})
    off, on, _ = (revision.spec for revision in Agent.objects.get().revisions.all())
    assert {(each.label, each.after) for each in differences(off, on)} == {
        ("Memories shown", "5"),
        ("State namespace", "desk"),
        ("State: rows shown of each view", "2"),
        ("State: characters shown", "0"),
    }
    author.api("POST", "/agents/desk/rollback", {"revision": 2})
    assert Agent.objects.get().revisions.first().spec == on


def test_references_are_checked_followed_and_kept(world, author, teammate, outsider):
    world.agent(name="brief", by=author)
    world.agent(name="desk", by=author, organization="meridian")
    world.agent(name="other", by=outsider)
    summarized, stateful = (
        {"context_policy": {"summarizer": "brief"}},
        {"state": {"namespace": "d"}},
    )
    world.edit("desk", by=author, **summarized)
    world.edit("desk", by=teammate, **summarized, **stateful)
    assert Namespace.objects.get().owner == author.user
    outsider.refused(400, "PUT", "/agents/other/document", summarized)
    assert "state.namespace" in outsider.refused(403, "PUT", "/agents/other/document", stateful)
    copy = author.api("POST", "/agents/desk/duplicate")["name"]
    assert keys_of(author, copy) == keys_of(author)
    author.api("DELETE", f"/agents/{copy}")

    author.api("PATCH", "/agents/brief", {"name": "digest"})
    newest = Agent.objects.get(name="desk").revisions.first()
    assert (newest.spec["context_policy"]["summarizer"], newest.through) == (
        "digest",
        "agent brief",
    )
    author.api("POST", "/agents/desk/publish", {"revision": newest.number})
    world.edit("desk", context_policy={"summarizer": None})
    author.refused(409, "DELETE", "/agents/digest")
    assert "summarizer" in author.refused(409, "PATCH", "/agents/digest", {"archived": True})
    author.api("POST", "/agents/desk/publish", {"revision": 1})
    author.api("PATCH", "/agents/digest", {"archived": True})
    for deed in ("publish", "rollback"):
        assert "“brief”" in author.refused(409, "POST", f"/agents/desk/{deed}", {"revision": 2})


def test_a_push_names_a_new_summarizer_and_spares_edits_to_keys_that_it_never_knew(world, author):
    common = {"description": "Be brief.", "model": world.model()}
    desk = {"name": "desk", "context_policy": {"summarizer": "brief"}, **common}
    brief = {"name": "brief", **common}
    push_documents(author.caller, [desk, brief], {})
    assert keys_of(author)[0] == "brief"

    # As the first release, which lacked these keys, tagged and recorded it.
    record = PushRecord.objects.get(agent__name="brief")
    state = State.stored(record.agent_id)
    known = {key: value for key, value in state.values.items() if key not in LATER_KEYS}
    assert state.document_tag.endswith(fingerprint(known))
    record.fingerprints = {key: fingerprint(value) for key, value in known.items()}
    record.save()
    world.edit("brief", memory={})
    with pytest.raises(EditConflict):
        push_documents(author.caller, [brief | {"memory": None}], {})


def test_the_memory_panel(world, author):
    world.agent(name="brief", by=author, category="summarizer")
    world.agent(name="desk", by=author)
    tab = Tab(author, "desk")
    assert '<option value="brief">' in tab.response.text
    assert list(tab.save(state_namespace="Desk")) == ["state_namespace"]
    assert tab.save(summarizer="brief", remembers="on", state_namespace="d", state_rows=3) == {}
    assert keys_of(author) == ("brief", {"top_k": 5}, UNSET | {"namespace": "d", "rows": 3})
    assert tab.save(memory_top_k=9, state_approve="on") == {}
    assert keys_of(author)[1:] == (
        {"top_k": 9},
        UNSET | {"namespace": "d", "rows": 3, "approve": True},
    )
    assert tab.save(summarizer="", remembers=None, state_namespace="") == {}
    assert keys_of(author) == (None, None, None)
