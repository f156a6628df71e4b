"""What keeps a plain turn cheap, and that none of it keeps anything stale."""

from dataclasses import replace

import pytest
from django.db import connection
from django.db.backends.utils import CursorWrapper
from django.db.transaction import Atomic
from django.test.utils import CaptureQueriesContext

from agents.runs import leases, serving, store
from agents.runs.events import RunEnded
from agents.runs.models import Message, Run
from agents.runs.opening import TurnRequest, open_turn
from core.accounts.models import Membership, Organization
from core.accounts.profile import Profile
from providers.calls import Usage
from tests.support.scripted import ECHO, call, script


@pytest.fixture
def statements(door, member, monkeypatch):
    """Those of one turn."""

    def count(agent, message="hello"):
        made, execute, begin, _ = [], CursorWrapper._execute, Atomic.__enter__, member.token
        with monkeypatch.context() as patch:
            patch.setattr(CursorWrapper, "_execute", lambda *a: made.append(a[1]) or execute(*a))
            patch.setattr(Atomic, "__enter__", lambda self: made.append("BEGIN") or begin(self))
            for chore in ("no_longer_wanted", "renew_leases"):  # by the clock, for all runs at once
                patch.setattr(leases, chore, lambda run_ids: ())
            assert door.chat(member, agent, message).is_success
        return made

    return count


def test_a_plain_turn_is_five_statements_and_one_for_the_key(world, statements):
    # The caller, the revision, the model, its key, the run's start and the run's end.
    assert len(made := statements(world.agent(visibility="public"))) == 6, made
    assert list(Message.objects.values_list("text", flat=True)) == ["hello", "ok"]


def test_budgets_add_one_statement_before_a_call(world, admin, statements):
    model = world.model(input_usd_per_million="3", output_usd_per_million="15")
    agent = world.agent(model=model, visibility="public")
    for subject in ({"agent": agent}, {"user": "member"}):
        admin.api("POST", "/budgets", {"limit_usd": "10", "period": "day", **subject})
    assert len(made := statements(agent)) == 7, made
    assert any('INSERT INTO "spending_reservation"' in sql for sql in made)


def test_a_tool_call_adds_four_statements(world, mcp_server, statements):
    agent = world.agent(tools=[{"server": world.server(mcp_server.url)}], visibility="public")
    message = script(call("add", a=1, b=2), ECHO)
    statements(agent, message)  # the first also stores the server's listing
    # The server, the tools that were offered, the call and its result.
    assert len(made := statements(agent, message)) == 10, made


def test_edits_by_plain_sql_reach_the_next_turn(world, door, member):
    agent = world.agent(visibility="public")
    for _ in range(4):  # enough for PostgreSQL to keep the plans
        assert door.chat(member, agent, "hello").is_success
    assert door.chat(member, f"{agent}@draft", "hello").status_code == 404
    for edit, status in [
        ("UPDATE providers_model SET enabled = false", 409),
        ("UPDATE agents_agent SET visibility = 'private'", 404),
        ("UPDATE accounts_user SET role = 'admin'", 409),
        ("UPDATE providers_model SET enabled = true", 200),
        ("UPDATE providers_provider SET base_url = base_url || '/moved'", 502),
        ("DELETE FROM accounts_token", 401),
    ]:
        with connection.cursor() as cursor:
            cursor.execute(edit)
        assert door.chat(member, agent, "hello").status_code == status, edit


def test_joining_and_leaving_an_organization_reach_the_next_turn(world, door, member):
    team = Organization.objects.create(name="team")
    agent = world.agent(visibility="org", organization=team.name)
    assert door.chat(member, agent, "hello").status_code == 404
    joined = Membership.objects.create(user=member.user, organization=team)
    assert door.chat(member, agent, "hello").status_code == 200
    joined.delete()
    assert door.chat(member, agent, "hello").status_code == 404


def test_a_person_has_one_query_whatever_their_token_and_time_zone(world, admin):
    agent = world.agent()
    serving._revision_query.cache_clear()
    for token_id, zone in enumerate(["UTC", "Asia/Tokyo"]):
        caller = replace(admin.caller, token_id=token_id, profile=Profile(timezone=zone))
        assert serving.serve(caller, agent).name == agent
    assert serving._revision_query.cache_info().currsize == 1


def test_a_run_that_has_ended_gets_no_second_answer(world, admin):
    turn = open_turn(admin.caller, TurnRequest(world.agent(), "hello"))
    progress = store.Progress(turn.run_id, turn.conversation_id)
    store.save_ending(progress, RunEnded("succeeded", "first", Usage()))
    with pytest.raises(store.RunIsOver):
        store.save_ending(progress, RunEnded("succeeded", "second", Usage()))
    assert list(Message.objects.values_list("text", flat=True)) == ["hello", "first"]
    assert Run.objects.get().text == "first"


def test_the_query_log_shows_a_turns_statements_however_often_they_have_run(world, admin):
    agent = world.agent()
    with CaptureQueriesContext(connection) as queries:
        for _ in range(4):
            turn = open_turn(admin.caller, TurnRequest(agent, "it's 100%"))
            progress = store.Progress(turn.run_id, turn.conversation_id)
            store.save_ending(progress, RunEnded("succeeded", "yes", Usage()))
    assert sum(query["sql"].startswith("WITH first") for query in queries) == 8
    assert list(Message.objects.values_list("text", flat=True)) == ["it's 100%", "yes"] * 4
