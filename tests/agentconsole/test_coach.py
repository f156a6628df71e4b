"""The sample coach, played through the scripted model with the SQL that its files hold."""

import re

from agentconsole.sample import SAMPLES
from agentconsole.sample.loading import load_sample
from tests.support.scripted import ECHO, call, script

SKILL = (SAMPLES / "coach/skills/sample-coach-tables/SKILL.md").read_text()


def test_it_keeps_each_persons_streaks_pause_and_challenge(
    world, admin, member, author, library, door, scripted
):
    load_sample(admin.caller, world.model())

    def views(person):
        door.run(person, "sample-coach", "Hello")
        asked = scripted.requests()[-1]["body"]["messages"][-1]["content"]
        text = asked if isinstance(asked, str) else "".join(part["text"] for part in asked)
        _, *sections = re.split(r"## sample_coach_(\w+)", text)
        return dict(zip(sections[::2], sections[1::2], strict=True))

    def execute(sql):
        run = door.run(member, "sample-coach", script(call("db_execute", sql=sql), ECHO))
        assert run["called_tools"] == ["db_execute"]
        return run["text"]

    assert views(member) == {}
    made = execute(re.search(r"```sql(.*)```", SKILL, re.S)[1])
    assert "none yet" in views(member).get("day", ""), made
    execute(
        "INSERT INTO people (zone) VALUES ('Pacific/Auckland');"
        "INSERT INTO checkins (habit, day) SELECT 'walk', day - ago"
        " FROM today, unnest('{0, 3, 4, 6}'::int[]) ago;"
        "INSERT INTO challenges (task) VALUES ('Take the stairs');"
        "INSERT INTO pauses (last_day) SELECT day + 2 - 1 FROM today"
    )
    shown = views(member)
    assert "| walk | 1 |" in shown["streaks"] and "| 2 |" in shown["pause"]
    assert "Pacific/Auckland | Take the stairs" in shown["day"]
    theirs = views(author)
    assert "(no rows)" in theirs["streaks"] and "none yet" in theirs["day"]

    # Two days on, the pause is over and has bridged the gap, and a new challenge is due.
    execute(
        "UPDATE pauses SET first_day = first_day - 2, last_day = last_day - 2;"
        "UPDATE challenges SET day = day - 2"
    )
    shown = views(member)
    assert "(no rows)" in shown["pause"] and "| walk | 3 |" in shown["streaks"]
    assert "none yet" in shown["day"] and "Take the stairs" in shown["earlier"]

    world.edit("sample-coach", state={"views": 1})
    report = member.api("GET", "/context?agent=sample-coach")
    assert "state" in [part["kind"] for part in report["parts"]] and report["notes"]
