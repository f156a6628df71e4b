import threading

import pytest
from django.db import connection

from agentconsole.handlers import TryAgain
from agents import handlers


def execute(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


def refusal(person, **keys):
    return person.refused(400, "PUT", "/workflows/one", {"steps": [{"id": "a", **keys}]})


@pytest.fixture
def shop(transactional_db):
    execute("""
        CREATE SCHEMA shop CREATE TABLE kept (part text) CREATE SEQUENCE tries;
        CREATE FUNCTION shop.keep(event jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO shop.kept VALUES (event #>> '{input,part}');
            IF nextval('shop.tries') = 1 THEN RAISE deadlock_detected; END IF;
            IF event #>> '{input,part}' = 'anchor' THEN RAISE 'No stock.'; END IF;
            RETURN jsonb_build_object('by', event -> 'user');
        END $$;
        CREATE FUNCTION shop.quiet(event jsonb) RETURNS void LANGUAGE plpgsql AS 'BEGIN END'""")
    yield
    execute("DROP SCHEMA shop CASCADE")


def test_a_functions_writes_commit_with_its_success_alone(admin, author, shop, run_step):
    assert "No admin has allowed" in refusal(author, function="shop.keep")
    for name in ("shop.keep", "shop.quiet"):
        admin.api("POST", "/pg-functions", {"name": name})
    step = run_step(author, "it's", function="shop.keep", input={"part": "{{run}}"})
    assert (step["attempts"], step["result"]) == (2, {"by": "author"})
    step = run_step(author, "anchor")
    assert (step["attempts"], step["error"]["message"]) == (1, "No stock.")
    assert execute("TABLE shop.kept") == [("it's",)]

    assert run_step(author, function="shop.quiet")["result"] == ""
    admin.api("DELETE", "/pg-functions/shop.quiet")
    assert "No admin has allowed" in run_step(author)["error"]["message"]


def test_a_handler_is_called_again_only_when_that_is_safe(author, run_step, monkeypatch):
    monkeypatch.setattr(handlers, "_HANDLERS", {})
    events, faults, released = [], [], threading.Event()

    @handlers.handler("note")
    async def note(event):
        events.append(event)
        if faults:
            raise faults.pop()
        return {"noted": event["input"]}

    handlers.handler("hang")(lambda event: released.wait(30))

    assert "No installed package" in refusal(author, handler="os.system")
    faults.append(TryAgain("Busy."))
    step = run_step(author, 7, handler="note", input="{{run}}")
    assert (step["attempts"], step["result"]) == (2, {"noted": 7}) and events[0] == events[1]

    for fault, code in [(ValueError("No."), "handler_failed"), (KeyError("hush"), "in_doubt")]:
        faults.append(fault)
        step = run_step(author)
        assert (step["attempts"], step["error"]["code"]) == (1, code)
    assert "hush" not in step["error"]["message"]
    faults.append(KeyError())
    assert run_step(author, handler="note", safe_to_repeat=True)["status"] == "succeeded"

    step = run_step(author, handler="hang", timeout_seconds=0.3)
    released.set()
    assert step["error"]["code"] == "timeout"
