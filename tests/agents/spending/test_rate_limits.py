from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.db.models import F

from agents.runs.models import Run
from agents.runs.opening import TurnRequest, open_turn
from agents.spending.models import RateLimit
from providers.tools.mcp.peers import EVAL
from tests.support.console import submit, words


def wait(seconds):
    RateLimit.objects.update(window_began_at=F("window_began_at") - timedelta(seconds=seconds))


def test_turns_past_the_limit_are_told_how_long_to_wait(world, door, admin, member):
    agent, _ = world.agent(visibility="public"), member.token
    admin.api("POST", "/rate-limits", {"organization": "meridian", "requests_per_minute": 2})
    with ThreadPoolExecutor(5) as pool:
        responses = list(pool.map(lambda _: door.chat(member, agent, "go"), range(5)))
    assert sorted(each.status_code for each in responses) == [200] * 2 + [429] * 3
    wait(20)
    refused = door.chat(member, agent, "go")
    assert refused.json()["error"]["code"] == "rate_limit_exceeded"
    assert "x-should-retry" not in refused.headers
    for answer in (refused, member.send("POST", "/runs", {"agent": agent, "input": "go"})):
        assert answer.status_code == 429 and 1 <= int(answer.headers["Retry-After"]) <= 40
    asked = {"name": f"agent__{agent}", "arguments": {"question": "go"}, "_meta": {EVAL: {}}}
    over_mcp = door.http.post(
        f"{door.url}/mcp",
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": asked},
        headers={
            "Accept": "application/json, text/event-stream",
            "Authorization": f"Bearer {member.token}",
        },
    )
    assert "2 requests a minute" in over_mcp.text
    assert Run.objects.count() == 2
    assert door.chat(admin, agent, "go").is_success
    assert open_turn(member.caller, TurnRequest(agent, "go", unattended=True))
    wait(40)
    assert door.chat(member, agent, "go").is_success
    assert admin.listed("/audit-log?kind=rate limit", "action") == ["create"]


def test_a_turn_that_one_limit_refuses_counts_against_no_other(world, door, admin, member):
    agent = world.agent(visibility="public")
    admin.api("POST", "/rate-limits", {"agent": agent, "requests_per_minute": 2})
    fields = {"user": member.user.id, "requests_per_minute": 1}
    page = submit(admin, "/admin/spending/ratelimit/add/", **fields)
    assert "Rate limit of person member" in words(page)
    statuses = [door.chat(who, agent, "go").status_code for who in (member, member, admin, admin)]
    assert statuses == [200, 429, 200, 429]
    member.refused(403, "POST", "/rate-limits", {"user": "admin", "requests_per_minute": 1})
    admin.refused(409, "POST", "/rate-limits", {"agent": agent, "requests_per_minute": 5})
    admin.refused(400, "POST", "/rate-limits", {"user": "admin", "requests_per_minute": 0})
