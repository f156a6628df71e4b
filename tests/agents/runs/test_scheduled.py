from django.utils import timezone

from agents.models import Agent
from core.jobs.schedules.models import Schedule
from core.jobs.schedules.ticking import tick
from tests.support.console import errors_of, submit, words
from tests.support.schedules import come_due, firings
from tests.support.scripted import ECHO, call, script

ROW = {"name": "nightly", "cron": "0 2 * * *", "timezone": "Asia/Tokyo"}


def fire(person, run_jobs):
    come_due()
    run_jobs()
    tick(timezone.now())
    return firings(person)[0]


def test_it_runs_as_the_owner_and_sees_the_state_that_chat_wrote(world, author, door, run_jobs):
    agent = world.agent(by=author, state={"namespace": "diary"})
    written = "CREATE TABLE notes AS SELECT 'buy oats' AS note"
    door.run(author, agent, script(call("db_execute", sql=written), ECHO))
    asking = script(call("db_query", sql="TABLE notes"), ECHO)
    author.api("POST", "/schedules", ROW | {"agent": agent, "input": asking})

    firing = fire(author, run_jobs)
    assert (firing["status"], firing["started"]["kind"]) == ("succeeded", "run")
    assert "buy oats" in author.api("GET", f"/runs/{firing['started']['id']}")["text"]
    assert len(author.listed("/conversations", "id")) == 1

    world.edit(agent, by=author, model=world.model("fail-401"))
    author.api("PATCH", "/schedules/nightly", {"input": "Go"})
    assert fire(author, run_jobs)["error"]["code"] == "provider_auth"
    assert author.listed("/notices", "type") == ["schedule.failed"]
    author.api("DELETE", f"/agents/{agent}")
    assert not Schedule.objects.exists()


def test_its_input_is_plain_text_at_both_doors(world, author, outsider):
    agent = Agent.objects.get(name=world.agent(by=author))
    row = ROW | {"agent": agent.name, "input": "Go"}
    assert "agent: There is none" in outsider.refused(400, "POST", "/schedules", row)
    assert "input: Give the message" in author.refused(
        400, "POST", "/schedules", row | {"input": 7}
    )

    add = "/admin/schedules/schedule/add/"
    form = ROW | {"subject": f"agent:{agent.id}", "rhythm": "hourly", "enabled": "on"}
    assert "Give the message" in errors_of(submit(author, add, **form))["input"][0]
    submit(author, add, **form, input='Say "good morning".')
    assert Schedule.objects.get().input == 'Say "good morning".'
    assert "(Asia/Tokyo), as author" in words(
        author.browser.get(f"/admin/agents/agent/{agent.id}/change/")
    )
